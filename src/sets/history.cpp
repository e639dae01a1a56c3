#include "sets/history.hpp"

#include <map>
#include <set>

#include "compare/differences.hpp"
#include "meters/statistics.hpp"
#include "model/error.hpp"
#include "sets/change_points.hpp"
#include "sets/commit_order.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

/// It is shared among all the series. The tests behind it are cautious, so false alarms are rarer.
constexpr double kRiskOfFalseAlarm = 0.02;

const std::string& commit_of(const Summary* run) {
  static const std::string none;
  return run->provenance.git ? run->provenance.git->commit : none;
}

/// Empty for a plain command, which is also what hyperfine times.
std::string series_name(const Summary& run) {
  if (!run.benchmark.empty()) return run.benchmark;
  return !run.tool || run.tool->name == "hyperfine" ? "" : run.name;
}

void sort_by_start(Group& runs) {
  std::ranges::stable_sort(runs, [](const Summary* one, const Summary* other) {
    if (one->unix_start != other->unix_start) return one->unix_start < other->unix_start;
    return is_naturally_before(one->path, other->path);
  });
}

/// Each commit takes the place of its first run, and those that git knows then change places among
/// themselves. A run with no commit stays where it is.
void sort_by_commit(Group& runs, const std::vector<Path>& checkouts, RunHistory& history) {
  std::map<std::string, size_t> places;
  std::vector<std::string> commits;
  for (size_t i = 0; i < runs.size(); ++i) {
    if (!commit_of(runs[i]).empty() && places.emplace(commit_of(runs[i]), i).second)
      commits.push_back(commit_of(runs[i]));
  }
  if (commits.size() < 2) return;
  const std::vector<std::string> known = in_git_order(commits, checkouts);
  auto free_places = transformed(known, [&](const std::string& commit) { return places[commit]; });
  std::ranges::sort(free_places);
  for (size_t i = 0; i < known.size(); ++i) places[known[i]] = free_places[i];
  std::multimap<size_t, const Summary*> ordered;
  for (size_t i = 0; i < runs.size(); ++i)
    ordered.emplace(commit_of(runs[i]).empty() ? i : places[commit_of(runs[i])], runs[i]);
  runs = transformed(ordered, [](const auto& each) { return each.second; });
  if (known.size() == commits.size()) return;
  history.warnings.emplace_back(
      code::kCommitsUnordered,
      strf("git does not know {} of the {} commits here, so those are in the order in which they "
           "were first measured.",
           commits.size() - known.size(), commits.size()),
      "Run this in a clone that has them all.");
}

/// Unlike `compare`, this takes the host's name, the command and the tags for facts too.
std::vector<Difference> changes_between(const Summary& before, const Summary& after) {
  std::vector<Difference> found = differences_in({"", {{&before}, {&after}}});
  const auto add = [&](const std::string& name, Difference::Kind kind, const std::string& one,
                       const std::string& other) {
    if (one != other) found.push_back({name, kind, {one, other}});
  };
  add("host", Difference::Kind::host, before.host.name, after.host.name);
  if (before.benchmark.empty())
    add("command", Difference::Kind::parameter, join(before.command, " "),
        join(after.command, " "));
  std::map<std::string, std::array<std::string, 2>> tags;
  for (const auto& [key, value] : before.provenance.tags) tags[key][0] = value;
  for (const auto& [key, value] : after.provenance.tags) tags[key][1] = value;
  for (const auto& [key, values] : tags) add(key, Difference::Kind::software, values[0], values[1]);
  return found;
}

/// What changes from every run to the next, such as a build's number, explains nothing.
std::vector<Difference> changes_at(const HistoryStep& step, const Group& runs) {
  const size_t before = step.earliest - 1;
  std::vector<Difference> found = changes_between(*runs[before], *runs[step.latest]);
  const auto changes_after = [&](size_t at, const Difference& fact) {
    return at >= runs.size() - 1 || std::ranges::count(changes_between(*runs[at], *runs[at + 1]),
                                                       fact.name, &Difference::name) > 0;
  };
  std::erase_if(found, [&](const Difference& fact) {
    return (before == 0 || changes_after(before - 1, fact)) && changes_after(step.latest, fact);
  });
  return found;
}

class HistoryBuilder {
 public:
  explicit HistoryBuilder(const HistoryRules& rules)
      : rules_(rules), history_{.threshold = rules.threshold} {}

  RunHistory build(const std::vector<Summary>& all) && {
    Group runs;
    for (const Summary& run : all) {
      if (has_valid_trials(run) || is_failure(run.status)) runs.push_back(&run);
    }
    note_left_out(all.size() - std::ranges::count_if(all, has_valid_trials),
                  "that failed or did not finish");
    check_metrics(runs);
    if (rules_.by == HistoryBy::commit) {
      note_left_out(std::erase_if(runs, [](const Summary* run) { return commit_of(run).empty(); }),
                    "with no commit");
      if (runs.empty()) throw Error("--by commit: none of these runs was made in a git checkout");
    }
    sort_by_start(runs);
    if (rules_.by != HistoryBy::host) sort_by_commit(runs, rules_.checkouts, history_);
    std::map<std::pair<std::string, std::string>, Group> groups;
    for (const Summary* run : runs)
      groups[{series_name(*run), rules_.by == HistoryBy::host ? run->host.name : ""}].push_back(
          run);
    for (auto& [key, group] : groups) {
      warn_of_newest_failures(group);
      std::erase_if(group, [](const Summary* run) { return !has_valid_trials(*run); });
      if (group.empty()) continue;
      const Pairing pairing{.groups = {group}};
      for (const std::string& metric : rules_.metrics.empty() ? pairing.headline() : rules_.metrics)
        add_series({key.first, key.second, metric}, group);
      note_mixture(group);
    }
    note_left_out(without_figure_, "with no whole figure above zero");
    judge();
    return std::move(history_);
  }

 private:
  void note_left_out(size_t count, std::string_view why) {
    if (count == 0) return;
    history_.notes.emplace_back(code::kRunsLeftOut,
                                strf("Left out: {} {}.", counted(count, "run"), why));
  }

  /// A job that has become so slow that it times out leaves no point to show it.
  void warn_of_newest_failures(const Group& runs) {
    const auto last_good = std::find_if(runs.rbegin(), runs.rend(),
                                        [](const Summary* run) { return has_valid_trials(*run); });
    const auto count = static_cast<size_t>(last_good - runs.rbegin());
    if (count == 0) return;
    const Summary& first = *runs[runs.size() - count];
    history_.ends_in_failure = true;
    history_.warnings.emplace_back(
        code::kRunsFailed,
        strf("The newest {} of {} failed or timed out, from {} on.", counted(count, "run"),
             first.name, first.path.empty() ? "one in an imported file" : first.path));
  }

  void check_metrics(const Group& runs) const {
    for (const std::string& name : rules_.metrics) {
      const auto has_it = [&](const Summary* run) { return run->results[name] != nullptr; };
      if (runs.empty() || std::ranges::any_of(runs, has_it)) continue;
      auto known =
          transformed(runs.back()->results.metrics, [](const auto& each) { return each.first; });
      for (const MetricKind& kind : metric::kAll) {
        if (kind.name != name) known.emplace_back(kind.name);
      }
      throw Error("--on: no run has the metric '{}'.{}", name, suggestion(name, known));
    }
  }

  /// Several jobs or machines in one series look like noise, or like steps.
  void note_mixture(const Group& runs) {
    const auto recur = [&](auto fact_of) {
      std::set<std::string_view> values;
      for (const Summary* run : runs) values.insert(fact_of(*run));
      return values.size() > 1 && values.size() * 2 <= runs.size() ? values.size() : 0;
    };
    const size_t hosts =
        recur([](const Summary& run) -> const std::string& { return run.host.name; });
    if (hosts > 0 && find(history_.notes, code::kSeveralHosts) == nullptr) {
      history_.notes.emplace_back(code::kSeveralHosts,
                                  strf("One series has runs of {} hosts.", hosts),
                                  "--by host gives each its own.");
    }
    const size_t names = recur([](const Summary& run) -> const std::string& { return run.name; });
    if (names > 0 && series_name(*runs[0]).empty() &&
        find(history_.warnings, code::kCommandsPooled) == nullptr) {
      history_.warnings.emplace_back(
          code::kCommandsPooled, strf("Commands of {} names form one series.", names),
          "If they are different jobs, choose one with --where name=NAME.");
    }
  }

  void add_series(HistorySeries series, const Group& runs) {
    const auto has_it = [&](const Summary* run) { return run->results[series.metric] != nullptr; };
    const auto newest = std::find_if(runs.rbegin(), runs.rend(), has_it);
    if (newest == runs.rend()) return;
    const Metric& example = *(*newest)->results[series.metric];
    series.unit = example.unit;
    series.better = example.better;
    series.role = example.role;
    Group& firsts = first_runs_.emplace_back();
    std::vector<std::vector<double>> values;
    for (const Summary* run : runs) {
      const Metric* metric = run->results[series.metric];
      if (metric == nullptr || metric->partial || metric->unit != series.unit ||
          !(metric->value > 0)) {
        ++without_figure_;
        continue;
      }
      if (rules_.by != HistoryBy::commit || firsts.empty() ||
          commit_of(firsts.back()) != commit_of(run)) {
        firsts.push_back(run);
        values.emplace_back();
      }
      values.back().push_back(metric->value);
    }
    for (size_t i = 0; i < firsts.size(); ++i) {
      const Summary& run = *firsts[i];
      const GitState git = run.provenance.git.value_or(GitState());
      series.points.push_back({run.name, run.path, git.commit, git.dirty.value_or(false),
                               run.unix_start, median(values[i]),
                               static_cast<int>(values[i].size())});
      if (rules_.by != HistoryBy::host && !git.commit.empty() &&
          git.commit != series.points[0].commit)
        series.is_by_commit = true;
    }
    history_.series.push_back(std::move(series));
  }

  void judge() {
    const auto judged = std::ranges::count_if(history_.series, [](const HistorySeries& each) {
      return each.points.size() >= kFewestPoints;
    });
    for (size_t i = 0; i < history_.series.size() && judged > 0; ++i) {
      HistorySeries& series = history_.series[i];
      series.trend =
          find_changes(transformed(series.points, &HistoryPoint::value),
                       kRiskOfFalseAlarm / static_cast<double>(judged), rules_.threshold);
      for (HistoryStep& step : series.trend.steps)
        step.other_changes = changes_at(step, first_runs_[i]);
    }
  }

  const HistoryRules& rules_;
  RunHistory history_;
  std::vector<Group> first_runs_;  ///< For each series, a run for each point.
  size_t without_figure_ = 0;
};

}  // namespace

RunHistory history_of(const std::vector<Summary>& runs, const HistoryRules& rules) {
  return HistoryBuilder(rules).build(runs);
}

}  // namespace wattmark
