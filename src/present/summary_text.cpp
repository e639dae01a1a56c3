#include "present/summary_text.hpp"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "model/strf.hpp"
#include "present/carbon_text.hpp"
#include "present/quantities.hpp"

namespace wattmark {
namespace {

using Kind = Table::Kind;

constexpr size_t kMostPhases = 8;
constexpr size_t kMostReported = 12;

std::string title(const Summary& run, const Style& style) {
  Tone tone = run.status == Status::ok ? Tone::good : Tone::bad;
  if (run.status == Status::running) tone = Tone::plain;
  const std::string name = shortened(printable(run.name), style.width / 2);
  const std::string status = outcome_of(run);
  const std::string rest = join(circumstances_of(run), ", ");
  const size_t used = width_of(name) + 2 + status.size();
  std::string text =
      strf("{}:{}{}", style.paint(Tone::strong, name), used > style.width ? "\n" : " ",
           style.paint(tone, join(wrapped(status, style.width), "\n")));
  if (rest.empty()) return text + '\n';
  if (used + 2 + width_of(rest) <= style.width) return strf("{}, {}\n", text, rest);
  return strf("{}\n{}\n", text, join(wrapped(rest, style.width), "\n"));
}

class Headlines {
 public:
  Headlines(const Summary& run, const Style& style) : run_(run), style_(style) {}

  void add(std::string_view label, const Metric* metric, const std::string& remark = "") {
    if (metric == nullptr) return;
    add_text(shortened(printable(label), style_.width / 3),
             {metric->is_built_in ? in_units_for(*metric, energy_of(run_)) : *metric, style_},
             remark);
  }

  void add(std::string_view label, const MetricKind& kind, const std::string& remark = "") {
    add(label, run_.results[kind], remark);
  }

  void add_absent(std::string_view label, const MetricKind& kind) {
    if (const std::string* reason = run_.results.why_absent(kind)) add_text(label, "-", *reason);
  }

  void add_text(std::string_view label, const Table::Cell& value, const std::string& remark) {
    table.add({std::string(label), value, printable(remark)});
    has_partial = has_partial || value.is_partial;
  }

  /// The text of a figure that goes in a remark.
  std::string cite(const Table::Cell& figure) {
    has_partial = has_partial || figure.is_partial;
    return figure.text;
  }

  std::string render() const {
    std::array<size_t, 2> widths{};
    for (const auto& row : table.rows()) {
      for (size_t i = 0; i < widths.size(); ++i)
        widths[i] = std::max(widths[i], width_of(row[i]) + 2);
    }
    // On a narrow screen the remarks go underneath.
    const size_t beside = 2 + widths[0] + widths[1];
    const size_t indent = beside + 24 <= style_.width ? beside : 4;
    std::string text;
    for (const auto& row : table.rows()) {
      const auto& [label, value, remark] = std::tie(row[0], row[1], row[2]);
      const bool fits = 2 + widths[0] + width_of(value) <= style_.width;
      text +=
          strf("  {}{}{}", label, fits ? std::string(widths[0] - width_of(label), ' ') : "\n    ",
               style_.paint(Tone::strong, value));
      std::string lead =
          indent == beside ? std::string(widths[1] - width_of(value), ' ') : "\n    ";
      for (const std::string& line : wrapped(remark, style_.width - indent)) {
        if (!line.empty()) text += lead + style_.paint(Tone::faint, line);
        lead = '\n' + std::string(indent, ' ');
      }
      text += '\n';
    }
    return text;
  }

  Table table{{{"", Kind::text}, {""}, {"", Kind::text}}};
  bool has_partial = false;  ///< In a value or in a remark.

 private:
  const Summary& run_;
  const Style& style_;
};

std::string how_obtained(const Metric& metric) {
  return metric.source == Source::counter ? "by counter"
                                          : kSourceNames.at(static_cast<size_t>(metric.source));
}

std::string total_remark(const Summary& run, const Metric& metric) {
  if (run.trials.started + run.trials.warmup < 2 || !metric.total) return "";
  const Metric shown = in_units_for(metric, energy_of(run));
  return strf("; {} in all", quantity(shown.total.value_or(0), shown.unit));
}

std::string uncertainty_remark(const Metric* metric) {
  const std::optional<std::string> share = notable_uncertainty(metric);
  return share ? "; uncertain by " + *share : "";
}

void add_carbon(const Summary& run, Headlines& lines) {
  const CarbonSource& grid = run.carbon;
  if (const Metric* carbon = run.results[metric::kCarbon]) {
    std::string remark;
    if (!grid.source.empty() && grid.intensity) {
      remark = strf("at {}{}{}{}{}", grid.varies ? "a mean of " : "",
                    quantity(grid.intensity->value, "g/kWh"),
                    grid.is_average || grid.varies ? strf(" ({})", source_in_words(grid)) : "",
                    grid.pue != 1 ? strf(" and PUE {}", grid.pue) : "", total_remark(run, *carbon));
    }
    if (run.costing.charged_on() != ChargedOn::energy && !carbon->covers.empty())
      remark.insert(0, strf("of {}, ", carbon->covers));
    lines.add("Carbon", carbon, remark);
  } else if (grid.varies) {
    lines.add_text("Carbon", "-", strf("not known yet ({})", grid.place));
  }
  for (const EarlierCarbon& earlier : run.earlier_carbon) {
    if (!earlier.carbon) continue;
    const Metric carbon{.value = earlier.carbon->value, .unit = "g", .partial = earlier.partial};
    lines.add_text(
        "  earlier", &carbon,
        strf("in all, by {}{}", source_in_words(earlier.source),
             earlier.source.pue != grid.pue ? strf(" and PUE {}", earlier.source.pue) : ""));
  }
  if (const Metric* embodied = run.results[metric::kEmbodiedCarbon]) {
    lines.add("Embodied", metric::kEmbodiedCarbon,
              strf("not in Carbon: {}{}", embodied->covers, total_remark(run, *embodied)));
  } else if (run.costing.embodied_gpu || run.costing.lifetime || run.costing.share) {
    lines.add_absent("Embodied", metric::kEmbodiedCarbon);
  }
  if (const Metric* cost = run.results[metric::kEnergyCost])
    lines.add("Cost", metric::kEnergyCost, cost->covers + total_remark(run, *cost));
  if (run.work) {
    const Metric* sci = run.results[metric::kSci];
    lines.add("Per " + run.work->unit, metric::kTimePerUnit,
              strf("{}, {}{}", lines.cite(run.results[metric::kEnergyPerUnit]),
                   lines.cite(run.results[metric::kCarbonPerUnit]),
                   sci != nullptr ? strf("; {} with embodied carbon", lines.cite(sci)) : ""));
  }
}

/// It is left out where it would only repeat the energy.
void add_own_share(const Summary& run, const Metric& energy, Headlines& lines) {
  const Metric* own = run.results[metric::kEnergyOwn];
  const bool is_charged = run.costing.charged_on() == ChargedOn::own;
  if (own == nullptr || own->value >= energy.value * (is_charged ? 1 : 0.95) ||
      (own->partial && !is_charged))
    return;
  std::string remark =
      strf("{}{}", own->source == Source::estimated ? "estimated: " : "", own->covers);
  const Metric* cpu = run.results[metric::kCpuEnergy];
  if (cpu != nullptr && run.results[metric::kCpuEnergyOwn] != nullptr) {
    const auto share = [&](const MetricKind& kind) {
      return share_in_words(run.results.value_or_zero(kind) / cpu->value);
    };
    remark += strf(". Of the CPU's, {} is the job's, {} others' and {} idle",
                   share(metric::kCpuEnergyOwn), share(metric::kCpuEnergyOthers),
                   share(metric::kCpuEnergyIdle));
  }
  lines.add("Own share", metric::kEnergyOwn, remark);
}

void add_node(const Summary& run, Headlines& lines) {
  const Metric* node = run.results[metric::kNodeEnergy];
  if (node == nullptr) return;
  const Metric* power = run.results[metric::kNodePowerMean];
  lines.add("Node", metric::kNodeEnergy,
            strf("{}{}{}", node->covers.empty() ? "the whole machine" : node->covers,
                 power != nullptr ? strf("; {} on average", lines.cite(power)) : "",
                 uncertainty_remark(node)));
  const Metric* rest = run.results[metric::kNodeEnergyRest];
  if (rest == nullptr || rest->partial || !(node->value > 0)) return;
  const auto share = [&](const MetricKind& kind) {
    return share_in_words(run.results.value_or_zero(kind) / node->value);
  };
  lines.add("  Parts", metric::kEnergy, share(metric::kEnergy) + " of it: the energy above");
  lines.add("  Rest", metric::kNodeEnergyRest,
            share(metric::kNodeEnergyRest) + " of it: all that no other sensor measured");
}

void add_energy_and_carbon(const Summary& run, Headlines& lines) {
  const Metric* energy = run.results[metric::kEnergy];
  const Metric* gpus = run.results[metric::kGpuEnergy];
  const Metric* cpu = run.results[metric::kCpuEnergy];
  if (energy == nullptr) return lines.add_absent("Energy", metric::kEnergy);
  const std::string other_unit = is_in_kilowatt_hours(energy_of(run))
                                     ? quantity(energy->value, "J")
                                     : quantity(energy->value / 3600, "Wh");
  if (gpus != nullptr && cpu != nullptr) {
    lines.add("Energy", metric::kEnergy,
              other_unit + estimated_remark(run.results) + total_remark(run, *energy));
    const Metric* power = run.results[metric::kGpuPowerMean];
    lines.add("  GPU", metric::kGpuEnergy,
              strf("{}{}{}", how_obtained(*gpus),
                   power != nullptr ? strf(", {} on average", lines.cite(power)) : "",
                   uncertainty_remark(gpus)));
    lines.add("  CPU", metric::kCpuEnergy,
              strf("{}{}{}", how_obtained(*cpu), cpu->covers.empty() ? "" : ": ", cpu->covers));
  } else {
    lines.add("Energy", metric::kEnergy,
              strf("{}, {}{}{}{}{}", other_unit, how_obtained(*energy),
                   energy->covers.empty() ? "" : ": ", energy->covers, total_remark(run, *energy),
                   uncertainty_remark(gpus)));
  }
  lines.add("Power", metric::kPowerMean, "the mean of all the nodes together");
  add_own_share(run, *energy, lines);
  lines.add("Platform", metric::kPlatformEnergy, "RAPL's psys, which is not in the sum");
  add_node(run, lines);
  add_carbon(run, lines);
}

std::string curve_in_words(const SeriesSummary& series) {
  const auto text = [](double value) { return quantity(value, ""); };
  std::string words = strf("the last of {:.0f} values, from {}", series.count, text(series.first));
  if (series.min < std::min(series.first, series.last)) words += ", lowest " + text(series.min);
  if (series.max > std::max(series.first, series.last)) words += ", highest " + text(series.max);
  return words;
}

void add_own_metrics(const Summary& run, Headlines& lines) {
  size_t reported = 0;
  for (const auto& [name, metric] : run.results.metrics) {
    if (metric.is_built_in || is_by_precision(run, name) ||
        (++reported > kMostReported && metric.source == Source::reported))
      continue;
    std::vector<std::string> remarks;
    if (metric.better != Better::neither)
      remarks.emplace_back(metric.better == Better::lower ? "lower is better" : "higher is better");
    const SeriesSummary* series = find(run.series, name);
    if (series != nullptr && series->count > 1 && run.trials.started + run.trials.warmup == 1)
      remarks.push_back(curve_in_words(*series));
    lines.add(name, &metric, join(remarks, "; "));
  }
}

Headlines headlines(const Summary& run, const Style& style) {
  Headlines lines(run, style);
  // A benchmark is run for its own figures, and a job is measured for its cost.
  if (!run.benchmark.empty()) add_own_metrics(run, lines);
  std::string trials;
  if (run.trials.counted > 1) {
    trials = strf("mean of {} trials, with its 95% interval", run.trials.counted);
  } else if (!run.origin && !run.attached_pid && !run.is_job_record && run.status == Status::ok) {
    trials = "one trial; --repeat gives an interval";
  }
  lines.add("Time", metric::kWallTime, trials);
  add_energy_and_carbon(run, lines);
  const Metric* memory = run.results[metric::kTreeMemoryMax];
  if (memory == nullptr || memory->partial) memory = run.results[metric::kMaxRss];
  lines.add("CPU time", metric::kCpuTime,
            memory != nullptr ? "peak memory " + lines.cite(highest_of_trials(memory)) : "");
  if (run.benchmark.empty()) add_own_metrics(run, lines);
  return lines;
}

std::string indented(const Style& style, const std::string& text) {
  return strf("  {}\n",
              style.paint(Tone::faint, join(wrapped(printable(text), style.width - 2), "\n  ")));
}

}  // namespace

std::string outcome_of(const Summary& run) {
  const int code = run.exit_code.value_or(0);
  if (run.status == Status::timeout) return "timed out";
  if (run.status != Status::failed || !run.exit_code) return name_of(run.status);
  if (code > 128 && code < 160)
    return strf("failed with exit code {} ({})", code, strsignal(code - 128));
  return strf("failed with exit code {}", code);
}

std::vector<std::string> circumstances_of(const Summary& run) {
  std::vector<std::string> facts;
  const TrialCounts& trials = run.trials;
  if (trials.planned > 1) {
    facts.push_back(trials.started == trials.planned
                        ? counted(trials.planned, "trial")
                        : strf("{} of {} trials", trials.started, trials.planned));
    const bool is_warmups_fault = run.status == Status::failed && trials.warmup > 0;
    const char* no_crashes = is_warmups_fault ? "a warm-up crashed" : "none crashed";
    facts.push_back(trials.failed == 0 ? no_crashes : strf("{} crashed", trials.failed));
  }
  if (trials.warmup > 0) facts.push_back(counted(trials.warmup, "warm-up"));
  if (!run.host.name.empty()) facts.push_back("on " + printable(run.host.name));
  if (run.attached_pid) facts.push_back(strf("watching process {}", *run.attached_pid));
  if (const std::optional<SlurmJob>& job = run.provenance.slurm) {
    if (job->ranks) facts.push_back(counted(*job->ranks, "rank"));
    if (job->restarts) facts.push_back("after " + counted(*job->restarts, "restart"));
  }
  if (run.container)
    facts.push_back(printable(strf("in {} under {}", run.container->image, run.container->engine)));
  if (run.tool)
    facts.push_back(printable(strf("by {}{}{}", run.tool->name,
                                   run.tool->version.empty() ? "" : " ", run.tool->version)));
  if (run.origin && !run.tool)
    facts.push_back(strf("read from {}'s output", printable(run.origin->kind)));
  if (run.origin && !run.origin->timezone.empty())
    facts.push_back("times taken as " + printable(run.origin->timezone));
  return facts;
}

Table headline_table(const Summary& run, const Style& style) {
  return headlines(run, style).table;
}

std::string advice_text(const Summary& run, const Style& style, size_t from, size_t to) {
  std::string text;
  for (size_t i = from; i < std::min(to, run.advice.size()); ++i) {
    text += labelled(style, Tone::strong, "advice", run.advice[i].fact);
    text += labelled_below(style, "advice", run.advice[i].remedy);
  }
  return text;
}

std::string summary_text(const Summary& run, const Style& style) {
  const Headlines lines = headlines(run, style);
  std::string body = lines.render();
  bool has_partial = lines.has_partial;
  const auto add_table = [&](const std::string& before, const Table& table) {
    body += before + table.render(style);
    has_partial = has_partial || table.shows_partial(style);
  };
  for (const auto& [name, table] : device_tables(run)) add_table(heading_text(style, name), table);
  if (!run.gpus.empty()) add_table("\n", gpu_table(run));
  if (!run.phases.empty()) add_table("\n", phase_table(run, kMostPhases));
  if (run.phases.size() > kMostPhases) {
    body += indented(style,
                     strf("and {} more, which show --all lists", run.phases.size() - kMostPhases));
  }
  if (has_partial) body += indented(style, std::string(kPartialFootnote));

  std::string remarks = advice_text(run, style, 0, kMostAdvice);
  if (run.advice.size() > kMostAdvice) {
    remarks += labelled(style, Tone::faint, "advice",
                        strf("{} more, which show --all lists.", run.advice.size() - kMostAdvice));
  }
  for (const Diagnostic& warning : run.warnings)
    remarks += labelled(style, Tone::warning, "warning", warning.message());
  for (const Diagnostic& note : run.notes)
    remarks += labelled(style, Tone::faint, "note", note.message());
  return strf("{}{}{}{}", title(run, style), body, remarks.empty() ? "" : "\n", remarks);
}

std::string estimated_remark(const Results& results) {
  const double share = results.estimated_share();
  return share > 0 ? strf(", {} of it estimated", share < 1 ? share_in_words(share) : "all") : "";
}

}  // namespace wattmark
