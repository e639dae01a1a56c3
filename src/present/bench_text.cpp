#include "model/serving.hpp"
#include "model/strf.hpp"
#include "present/quantities.hpp"
#include "present/summary_text.hpp"
#include "present/table.hpp"

namespace wattmark {
namespace {

std::string mean_power(const Results& results) {
  const Metric* energy = results[metric::kEnergy];
  const Metric* time = results[metric::kWallTime];
  if (energy == nullptr || time == nullptr || time->value <= 0) return "-";
  return quantity(energy->value / time->value, "W") + (energy->partial ? "*" : "");
}

std::vector<const TypicalFigure*> typical_of(const SetSummary& set, const Summary& run,
                                             const std::string& metric) {
  std::vector<const TypicalFigure*> parts;
  for (const TypicalFigure& each : set.typical) {
    if (each.run == static_cast<size_t>(&run - set.runs.data()) && each.metric == metric)
      parts.push_back(&each);
  }
  return parts;
}

/// To go beside the run's own figure, which is the sum or the mean of its GPUs', or its slowest
/// port's.
Table::Cell expected_cell(const std::vector<const TypicalFigure*>& parts, const Metric& whole) {
  if (parts.empty()) return "";
  const TypicalFigure& slowest = **std::ranges::min_element(parts, {}, &TypicalFigure::value);
  double values = 0;
  double expected = 0;
  for (const TypicalFigure* part : parts) {
    values += part->value;
    expected += part->expected;
  }
  expected =
      slowest.part.is_gpu() && values > 0 ? expected * whole.value / values : slowest.expected;
  if (std::ranges::none_of(parts, &TypicalFigure::is_low)) return quantity(expected, whole.unit);
  return {quantity(expected, whole.unit) + " (low)", Tone::warning};
}

bool is_shown_of_server(std::string_view name, const Metric& metric) {
  using namespace serving;
  if (name == kRequestsFailed.name) return metric.value > 0;
  constexpr std::array kShown{kRequestThroughput, kGoodput, kTtftP50,    kTtftP99,
                              kTpotP50,           kTpotP99, kLatencyP50, kLatencyP99};
  return std::ranges::count(kShown, name, &MetricKind::name) > 0;
}

std::vector<std::string> shown_metrics(const SetSummary& set, const Summary& run) {
  std::vector<std::string> names = run.headline;
  for (const auto& [name, metric] : run.results.metrics) {
    constexpr auto kShown =
        std::to_array<std::string_view>({"link_share", "link_bandwidth", "theoretical_bandwidth",
                                         "interference_found", "clean_flagged", "wrong_values",
                                         "crashes_per_hour", "time_until_throttled", "speed_fall"});
    const bool is_shown = is_in(name, kShown) || is_shown_of_server(name, metric) ||
                          metric.role == MetricRole::efficiency;
    if (is_shown && !is_in(name, names)) names.push_back(name);
  }
  std::erase_if(names, [&](const std::string& name) {
    return run.results[name] == nullptr || is_by_precision(run, name);
  });
  for (const auto& [name, metric] : run.results.metrics) {
    if (!is_in(name, names) && !typical_of(set, run, name).empty()) names.push_back(name);
  }
  return names;
}

std::string remarks_text(const SetSummary& set, const Style& style) {
  std::string text;
  std::vector<std::string> notes;
  Named<std::string> runs_by_warning;
  for (const Summary& run : set.runs) {
    for (const Diagnostic& warning : run.warnings) {
      const std::string* names = find(runs_by_warning, warning.message());
      assign(runs_by_warning, warning.message(),
             names != nullptr ? *names + ", " + run.name : run.name);
    }
    for (const Diagnostic& note : run.notes) {
      // The table has no carbon, and most notes are true of the whole machine.
      const bool is_new = !is_in(note.message(), notes);
      if (is_new && !note.is(code::kCarbonWorldAverage)) notes.push_back(note.message());
    }
  }
  for (const auto& [message, names] : runs_by_warning)
    text += labelled(style, Tone::warning, "warning", strf("{}: {}", names, message));
  for (const Diagnostic& warning : set.warnings)
    text += labelled(style, Tone::warning, "warning", warning.message());
  for (const std::string& note : notes) text += labelled(style, Tone::faint, "note", note);
  return text;
}

}  // namespace

bool are_benchmarks(const SetSummary& set) {
  return std::ranges::all_of(set.runs, [](const Summary& run) {
    // A tool that reports a job's energy is a monitor, and no benchmark.
    return !run.benchmark.empty() || (run.tool && run.results[metric::kEnergy] == nullptr);
  });
}

Table bench_table(const SetSummary& set, const Style& style) {
  using Kind = Table::Kind;
  Table table({{"Benchmark", Kind::text},
               {"Metric", Kind::text, 8},
               {"Result", Kind::whole_text},
               {"Expected", Kind::whole_text, 7},
               {"Trials", Kind::number, 1},
               {"Energy", Kind::number, 5},
               {"Power", Kind::number, 4},
               {"GPU temp", Kind::number, 3},
               {"CPU temp", Kind::number, 2}});
  for (const Summary& run : set.runs) {
    const std::vector<std::string> names = shown_metrics(set, run);
    const Results& results = run.results;
    if (run.status != Status::ok || names.empty()) {
      table.add({printable(run.name), "", name_of(run.status)});
      continue;
    }
    const auto expected = [&](const std::string& name) {
      return expected_cell(typical_of(set, run, name), *results[name]);
    };
    const Metric* energy = results[metric::kEnergy];
    const std::string tilde = estimate_mark(energy, !run.gpus.empty());
    table.add({printable(run.name),
               printable(names[0]),
               {*results[names[0]], style},
               expected(names[0]),
               std::to_string(results[names[0]]->values.size()),
               {tilde + brief(energy), energy != nullptr && energy->partial},
               {tilde + mean_power(results), energy != nullptr && energy->partial},
               results[metric::kGpuTemperatureMax],
               results[metric::kCpuTemperatureMax]});
    for (size_t i = 1; i < names.size(); ++i)
      table.add({"", printable(names[i]), {*results[names[i]], style}, expected(names[i])});
  }
  return table;
}

std::string part_in_words(const Part& part) {
  if (part.gpu) return strf("GPU {}", *part.gpu);
  return part.port.empty() ? part.uuid : "port " + part.port;
}

std::vector<std::string> low_figures_in_words(const SetSummary& set) {
  std::vector<std::string> lines;
  for (const Summary& run : set.runs) {
    for (const auto& [name, metric] : run.results.metrics) {
      std::vector<const TypicalFigure*> low = typical_of(set, run, name);
      std::erase_if(low, [](const TypicalFigure* each) { return !each->is_low(); });
      if (low.empty()) continue;
      const TypicalFigure& worst = **std::ranges::min_element(low, {}, &TypicalFigure::value);
      const std::string parts = some_of(
          transformed(low, [](const TypicalFigure* each) { return part_in_words(each->part); }));
      lines.push_back(strf(
          "{}: {}{} is {}{}, which is {:.0f}% of its peak of {}. About {:.0f}% is typical.",
          run.name, name, parts.empty() ? "" : " of " + parts, low.size() > 1 ? "as low as " : "",
          quantity(worst.value, worst.unit), 100 * worst.value / worst.peak,
          quantity(worst.peak, worst.unit), 100 * worst.expected / worst.peak));
    }
  }
  return lines;
}

std::string bench_text(const SetSummary& set, const Style& style) {
  std::string text = bench_table(set, style).render_with_footnote(style);
  for (const Summary& run : set.runs) text += device_text(run, style);
  const auto has_energy = [](const Summary& run) {
    return run.status == Status::ok && run.results[metric::kEnergy] != nullptr;
  };
  if (std::ranges::any_of(set.runs, has_energy))
    text +=
        '\n' +
        labelled(style, Tone::faint, "note",
                 "Intervals are 95%. Energy is for one trial, over all measured GPUs and CPUs.");
  for (const std::string& line : low_figures_in_words(set))
    text += labelled(style, Tone::warning, "low", line);
  if (!set.typical.empty()) text += labelled(style, Tone::faint, "note", set.typical_note);
  return text + remarks_text(set, style);
}

}  // namespace wattmark
