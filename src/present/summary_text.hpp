#pragma once

#include <string>

#include "model/summary.hpp"
#include "present/table.hpp"

namespace wattmark {

/// One screen: headline figures, GPUs, phases, warnings.
std::string summary_text(const Summary& run, const Style& style);

/// Every metric, every reason for a missing one, and the machine's facts.
std::string details_text(const Summary& run, const Style& style);

/// A line per run or per group, and the totals. `metric` names a further column.
std::string set_text(const SetSummary& set, const Style& style, const std::string& metric = "");

/// The key figures of each benchmark, and its warnings.
std::string bench_text(const SetSummary& set, const Style& style);

// The parts of those screens, which reports use too.

std::string outcome_of(const Summary& run);
/// Such as "3 trials" and "on node07".
std::vector<std::string> circumstances_of(const Summary& run);
Table headline_table(const Summary& run, const Style& style);
/// The mean energy of a trial, which decides the units of all its parts. 0 if there is none.
Joules energy_of(const Summary& run);
/// The highest of the trials' values. The metric's own value is their mean.
Table::Cell highest_of_trials(const Metric* metric);

/// The pieces of advice that a summary shows.
inline constexpr size_t kMostAdvice = 3;
std::string advice_text(const Summary& run, const Style& style, size_t from, size_t to);

/// What the first GPU could do at best, and why it is not known which of its cores were used.
std::vector<std::string> remarks_on_gpus(const Summary& run);

Table gpu_table(const Summary& run);
Table phase_table(const Summary& run, size_t most);
Table metrics_table(const Results& results, const Style& style);
Table host_facts(const Summary& run);
/// A column for each kind of card.
Table gpu_facts(const std::vector<GpuSummary>& gpus);
Table set_table(const SetSummary& set, bool with_paths, const std::string& metric = "");
Table group_table(const std::string& key, const std::vector<RunGroup>& groups,
                  size_t most = SIZE_MAX);
Table bench_table(const SetSummary& set, const Style& style);
/// A GPU benchmark's figures by precision and by card, each under its title.
Named<Table> device_tables(const Summary& run);
std::string device_text(const Summary& run, const Style& style);
/// Whether the table of precisions shows that metric.
bool is_by_precision(const Summary& run, std::string_view name);
/// Such as "GPU 3" or "port mlx5_0:1". Empty for a whole node or link.
std::string part_in_words(const Part& part);
/// A sentence for each figure of a set that is far below what is typical.
std::vector<std::string> low_figures_in_words(const SetSummary& set);

bool are_benchmarks(const SetSummary& set);
/// Empty if there is no total.
std::string total_in_words(const SetSummary& set);

/// Without the maker's name, which takes room and tells nothing.
std::string short_name(const GpuFacts& gpu);

/// Such as ", 2% of it estimated", to follow a figure of energy. Empty if none of it is.
std::string estimated_remark(const Results& results);

}  // namespace wattmark
