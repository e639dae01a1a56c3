#include "exports/runs_csv.hpp"

#include <set>

#include "exports/text_files.hpp"
#include "model/error.hpp"
#include "model/strf.hpp"
#include "sets/groups.hpp"
#include "sets/keys.hpp"
#include "text/dates.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

std::string number_cell(std::optional<double> value) {
  return value ? strf("{}", *value) : "";
}

std::string text_or_empty(const std::string* text) {
  return text != nullptr ? *text : "";
}

class RunTable {
 public:
  explicit RunTable(const SetSummary& set) : set_(set) {
    add_circumstances();
    add_totals();
    add_own(
        "tag", [](const Summary& run) -> const auto& { return run.provenance.tags; });
    add_own(
        "parameter", [](const Summary& run) -> const auto& { return run.parameters; });
    add_own_metrics();
    add("command",
        [](const Summary& run) { return join(transformed(run.command, shell_quoted), " "); });
  }

  std::string text() const {
    std::string csv =
        join(transformed(columns_, [](const auto& each) { return csv_cell(each.first); }), ",") +
        '\n';
    for (const Summary& run : set_.runs)
      csv +=
          join(transformed(columns_, [&](const auto& each) { return csv_cell(each.second(run)); }),
               ",") +
          '\n';
    return csv;
  }

 private:
  using Cell = std::function<std::string(const Summary&)>;
  static constexpr size_t kMostColumns = 1000;

  void add(std::string_view name, Cell cell) { columns_.emplace_back(name, std::move(cell)); }

  /// A user's name for a column is used as it is, unless another column has it.
  void add_named(std::string_view kind, std::string name, Cell cell) {
    if (columns_.size() == kMostColumns)
      throw Error(
          "--csv: the runs have over {} tags, parameters and metrics. Choose fewer with --where",
          kMostColumns);
    while (name == "command" || find(columns_, name) != nullptr) name = strf("{}.{}", kind, name);
    add(name, std::move(cell));
  }

  void add_circumstances() {
    add("path", &Summary::path);
    add("name", &Summary::name);
    add("status", [](const Summary& run) { return name_of(run.status); });
    add("exit_code", [](const Summary& run) { return number_cell(run.exit_code); });
    add("started", [](const Summary& run) {
      return run.unix_start > Seconds(0) ? iso_8601(run.unix_start) : "";
    });
    add("host", [](const Summary& run) { return run.host.name; });
    add("user", [](const Summary& run) { return run.provenance.user; });
    add("account",
        [](const Summary& run) { return run.provenance.slurm.value_or(SlurmJob()).account; });
    add("job", [](const Summary& run) { return run.provenance.slurm.value_or(SlurmJob()).job; });
    add("commit",
        [](const Summary& run) { return run.provenance.git.value_or(GitState()).commit; });
    add("dirty", [](const Summary& run) {
      const std::optional<bool> dirty = run.provenance.git.value_or(GitState()).dirty;
      return dirty ? strf("{}", *dirty) : "";
    });
    add("gpu_model",
        [](const Summary& run) { return run.gpus.empty() ? "" : run.gpus[0].facts.name; });
    add("gpu_count", [](const Summary& run) { return std::to_string(run.gpus.size()); });
    add("trials",
        [](const Summary& run) { return std::to_string(run.trials.started + run.trials.warmup); });
  }

  void add_totals() {
    static constexpr std::array kKinds{metric::kWallTime,  metric::kEnergy, metric::kGpuEnergy,
                                       metric::kCpuEnergy, metric::kCarbon, metric::kEnergyCost};
    for (const MetricKind& kind : kKinds) {
      add(kind.name, [&kind](const Summary& run) {
        return run.results[kind] != nullptr ? number_cell(listed_value(run.results, kind.name))
                                            : "";
      });
    }
    add("gpu_hours", [](const Summary& run) { return number_cell(gpu_hours_of(run)); });
    add("estimated_share", [](const Summary& run) {
      return run.results[metric::kEnergy] != nullptr ? number_cell(run.results.estimated_share())
                                                     : "";
    });
    add("counted_share", [this](const Summary& run) {
      return number_cell(set_.counted_shares[&run - set_.runs.data()]);
    });
    add("partial", [](const Summary& run) {
      return strf("{}", std::ranges::any_of(kKinds, [&](const MetricKind& kind) {
                    const Metric* figure = run.results[kind];
                    return figure != nullptr && (figure->partial || figure->total_partial);
                  }));
    });
    for (const MetricKind& kind : {metric::kEnergyOwn, metric::kNodeEnergy, metric::kGpuIdleTime}) {
      add(kind.name, [kind](const Summary& run) {
        const Metric* figure = run.results[kind];
        return figure != nullptr ? number_cell(figure->total) : "";
      });
    }
  }

  void add_own(std::string_view kind, auto list_of) {
    std::set<std::string> names;
    for (const Summary& run : set_.runs) {
      for (const auto& each : list_of(run)) names.insert(each.first);
    }
    for (const std::string& name : names)
      add_named(kind, name,
                [=](const Summary& run) { return text_or_empty(find(list_of(run), name)); });
  }

  void add_own_metrics() {
    std::set<std::string> names;
    for (const Summary& run : set_.runs) {
      for (const auto& [name, figure] : run.results.metrics) {
        if (!figure.is_built_in) names.insert(name);
      }
    }
    for (const std::string& name : names) {
      add_named("metric", name, [name](const Summary& run) {
        const Metric* figure = run.results[name];
        return figure != nullptr && !figure->is_built_in ? number_cell(figure->value) : "";
      });
    }
  }

  const SetSummary& set_;
  Named<Cell> columns_;
};

}  // namespace

std::string runs_as_csv(const SetSummary& set) {
  return RunTable(set).text();
}

}  // namespace wattmark
