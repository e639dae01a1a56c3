#include "analysis/set_totals.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/selection.hpp"
#include "exports/runs_csv.hpp"
#include "present/summary_text.hpp"
#include "sets/groups.hpp"
#include "sets/keys.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr Option kSort{"sort", "METRIC", "The lowest first, such as energy or wall_time"};
constexpr Flag kReverse{"reverse", "The highest first, or the newest"};
constexpr Option kGroupBy{"by", "KEY", "Totals for each value of a key that --where takes"};
constexpr std::string_view kGpuHours = "gpu_hours";
constexpr std::string_view kIdleGpuHours = "idle_gpu_hours";

/// Those that have no value come last, in either direction.
template <class Item, class ValueOf>
void sort_by_value(std::vector<Item>& items, bool is_reversed, ValueOf value_of) {
  std::ranges::stable_sort(items, {}, [&](const Item& item) {
    const std::optional<double> value = value_of(item);
    return std::pair(!value, value.value_or(0) * (is_reversed ? -1 : 1));
  });
}

void sort_runs(std::vector<Summary>& runs, const std::string& metric, bool is_reversed) {
  if (metric.empty() && is_reversed) std::ranges::reverse(runs);
  if (metric.empty() || runs.empty()) return;
  const auto value_of = [&](const Summary& run) {
    // That is the figure in its row.
    if (metric == metric::kEnergy.name) return listed_value(run.results, claimed_kind(run).name);
    return metric == kGpuHours ? gpu_hours_of(run) : listed_value(run.results, metric);
  };
  if (std::ranges::none_of(runs, [&](const Summary& run) { return value_of(run).has_value(); })) {
    auto known =
        transformed(runs.back().results.metrics, [](const auto& each) { return each.first; });
    const std::string hint = suggestion(metric, known);
    throw Error("--sort: no run has the metric '{}'.{}", metric,
                hint.empty() ? " The newest has " + some_of(known) : hint);
  }
  sort_by_value(runs, is_reversed, value_of);
}

void sort_groups(std::vector<RunGroup>& groups, const std::string& metric, bool is_reversed) {
  if (metric.empty() && is_reversed) std::ranges::reverse(groups);
  if (metric.empty()) return;
  if (!is_in(metric, std::array{metric::kEnergy.name, metric::kCarbon.name,
                                metric::kEnergyCost.name, kGpuHours, kIdleGpuHours}))
    throw Error("with --by, --sort takes energy, carbon, energy_cost, gpu_hours or idle_gpu_hours");
  sort_by_value(groups, is_reversed, [&](const RunGroup& group) {
    if (metric == kIdleGpuHours) return group.idle_gpu_hours;
    return metric == kGpuHours ? group.gpu_hours : listed_value(group.totals, metric);
  });
}

int list(const Settings& settings) {
  for (const std::string& path : settings.operands) {
    if (!is_folder(path)) throw Error("{} is not a folder", path);
  }
  const std::optional<Path> csv = settings.get(option::kCsv);
  if (csv) check_output(*csv);
  const bool prints_csv = csv == "/dev/stdout";
  if (prints_csv && settings.wants_json()) throw Error("--csv - and --json cannot both be printed");
  const std::string metric = settings.text(kSort);
  const std::string key = settings.text(kGroupBy);
  SelectedRuns selected = select_runs(
      settings, settings.wants_json() ? Detail::everything : Detail::totals, {metric}, key);
  // Only groups have that figure.
  const bool is_for_groups = !key.empty() && metric == kIdleGpuHours;
  sort_runs(selected.runs, is_for_groups ? "" : metric, settings.is_on(kReverse));
  SetSummary set = gather(std::move(selected.runs), selected.unreadable);
  append(set.warnings, selected.warnings);
  set.grouped_by = key;
  if (!key.empty()) {
    set.groups = group_by(set, key);
    sort_groups(set.groups, metric, settings.is_on(kReverse));
  }

  if (csv) write_output(*csv, runs_as_csv(set));
  if (prints_csv) {
    say_warnings(set.warnings);
  } else if (settings.wants_json()) {
    print_result(set, settings, true);
  } else {
    print(set_text(set, stdout_style(), metric));
  }
  if (settings.is_quiet() || settings.wants_json()) return 0;
  if (csv && !prints_csv) say_saved(csv->string());
  if (set.runs.empty()) {
    say_note(selected.left_out > 0
                 ? strf("no run in {} matches, of {}", selected.title, selected.left_out)
                 : strf("there are no runs in {}. Make one with wattmark run -- COMMAND",
                        selected.title));
  }
  return 0;
}

}  // namespace

Subcommand list_subcommand() {
  return {.name = "list",
          .purpose = "Find, sort and add up runs",
          .example = "wattmark list --where model=resnet50 --since 2026-03-01 --by month",
          .operands = {Operands::any, "FOLDER", "Default: the results folder"},
          .options = list_of(option::kForChoosing, kSort, kReverse, kGroupBy,
                             option::kCsv.with_help("A row for each run; - for standard output"),
                             option::kJson),
          .run = list};
}

}  // namespace wattmark
