#include "results/sides.hpp"

#include <set>

#include "analysis/distinctions.hpp"
#include "model/error.hpp"
#include "results/job.hpp"
#include "results/results.hpp"
#include "store/baselines.hpp"
#include "store/fleet_json.hpp"
#include "store/journal_reader.hpp"

namespace wattmark {
namespace {

ForeignRun journal_of(const RunFolder& folder) {
  return {read_header(folder),
          [folder](JournalSink& sink) { JournalReader(folder).read_new(sink); }};
}

std::string last_part(const std::string& path) {
  const Path plain = Path(path).lexically_normal();
  return (plain.has_filename() ? plain : plain.parent_path()).filename().string();
}

/// The fact's value if all of a side's runs agree on it, or else "".
template <class Fact>
std::string shared_fact(const Side& side, Fact fact_of) {
  const std::string first = fact_of(side.runs[0]);
  const auto agrees = [&](const Summary& run) { return fact_of(run) == first; };
  return std::ranges::all_of(side.runs, agrees) ? first : "";
}

void warn_of_missing_nodes(const Path& set, Side& side) {
  std::vector<std::string> nodes = read_roster(set).value_or(Roster()).nodes;
  std::set<std::string_view> present;
  for (const Summary& run : side.runs) present.insert(run.host.name);
  std::erase_if(nodes, [&](const std::string& node) { return present.contains(node); });
  if (nodes.empty()) return;
  side.warnings.push_back(Diagnostic(code::kNodeMissing,
                                     strf("There are no results from {}.", some_of(nodes)),
                                     "wattmark outliers says why.")
                              .about(nodes));
}

/// Jobs that span nodes are compared whole. That takes one on every side.
void replace_nodes_with_jobs(const std::vector<std::string>& paths, std::vector<LoadedSide>& all) {
  const auto is_job = [](const std::string& path) { return is_run(Path(path) / kLauncherFolder); };
  if (paths.size() < 2 || !std::ranges::all_of(paths, is_job)) return;
  for (size_t i = 0; i < paths.size(); ++i) {
    Side& side = all[i].side;
    SetSummary set = gather(std::move(side.runs), side.warnings);
    add_job(paths[i], set);
    all[i] = {{side.label, {set.job.value_or(SpanningJob()).whole}, side.warnings}};
  }
}

}  // namespace

LoadedSide load_side(const std::string& path, const Sources& sources, Detail detail) {
  LoadedSide loaded{{path}};
  Side& side = loaded.side;
  if (path.starts_with('@') && !is_present(path)) {
    const Named<Baseline> all = read_baselines(sources.baselines);
    const Baseline& baseline = baseline_named(all, path.substr(1), sources.baselines);
    side.runs = baseline.runs;
    side.is_set = baseline.is_set;
  } else if (!is_folder(path)) {
    if (!is_present(path) && find(read_baselines(sources.baselines), path) != nullptr)
      throw Error("there is no file or folder {0}. For the baseline, write @{0}", path);
    for (const ForeignRun& run : read_foreign_file(path, sources.import)) {
      side.runs.push_back(run.summary());
      loaded.journals.emplace_back([run] { return run; });
    }
    side.is_set = side.runs.size() > 1;
  } else {
    side.is_set = !is_run(path);
    if (side.is_set) {
      side.runs = load_runs(path, side.warnings, detail);
      if (!side.runs.empty()) warn_of_missing_nodes(path, side);
    } else {
      side.runs.push_back(load_run({path}));
    }
    for (const Summary& run : side.runs)
      loaded.journals.emplace_back([folder = run.path] { return journal_of({folder}); });
  }
  if (side.runs.empty() && !side.warnings.empty()) throw Error("{}", side.warnings[0].message());
  if (side.runs.empty()) throw Error("{} is not a run and holds no runs", path);
  return loaded;
}

std::vector<LoadedSide> load_sides(const std::vector<std::string>& paths, const Sources& sources) {
  auto all = transformed(
      paths, [&](const std::string& path) { return load_side(path, sources, Detail::whole_run); });
  replace_nodes_with_jobs(paths, all);
  const auto try_labels = [&](auto label_of) {
    std::vector<std::string> labels;
    for (size_t i = 0; i < all.size(); ++i) labels.push_back(label_of(i));
    std::set<std::string> distinct(labels.begin(), labels.end());
    distinct.erase("");
    if (distinct.size() < all.size()) return false;
    for (size_t i = 0; i < all.size(); ++i) all[i].side.label = labels[i];
    return true;
  };
  const auto by_fact = [&](auto fact_of) {
    return try_labels([&](size_t i) {
      return paths[i].starts_with('@') ? paths[i] : shared_fact(all[i].side, fact_of);
    });
  };
  // A folder that wattmark named starts with a time stamp, which says little.
  constexpr size_t kLongestPlainLabel = 16;
  const auto short_path = [&](size_t i) {
    const std::string part = last_part(paths[i]);
    return part.size() <= kLongestPlainLabel ? part : "";
  };
  const auto gpu_of = [](const Summary& run) {
    return run.gpus.empty() ? "" : run.gpus[0].facts.name;
  };
  const std::vector<std::string> differences =
      what_differs(transformed(all, [](const LoadedSide& each) { return each.side.runs.data(); }),
                   DifferIn::commit);
  const auto by_difference = [&](size_t i) {
    constexpr size_t kLongestDifference = 48;
    if (paths[i].starts_with('@')) return paths[i];
    return all[i].side.is_set || differences[i].size() > kLongestDifference ? "" : differences[i];
  };
  if (try_labels(short_path) || by_fact(gpu_of) ||
      by_fact([](const Summary& run) { return run.name; }) ||
      by_fact([](const Summary& run) { return run.host.name; }) || try_labels(by_difference) ||
      try_labels([&](size_t i) { return last_part(paths[i]); }) ||
      try_labels([&](size_t i) { return paths[i]; })) {
    return all;
  }
  try_labels([&](size_t i) { return strf("{} ({})", paths[i], i + 1); });
  return all;
}

std::vector<Side> without_journals(std::vector<LoadedSide> loaded) {
  return transformed(loaded, [](LoadedSide& each) { return std::move(each.side); });
}

}  // namespace wattmark
