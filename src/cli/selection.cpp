#include "cli/selection.hpp"

#include <set>

#include "cli/plan.hpp"
#include "formats/pattern.hpp"
#include "model/utc.hpp"
#include "os/clock.hpp"
#include "sets/keys.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

std::optional<Seconds> date_from(const Settings& settings, const AnyOption& option) {
  const std::vector<Seconds> dates = settings.all(option, [&](const std::string& text) {
    if (const std::optional<double> days = find_in(text, R"(\A(\d{1,5}) ?d\z)").number())
      return unix_time() - kDay * *days;
    const std::string rest = find_in(text, R"(\A\d{4}\z)") ? "-01-01" : "-01";
    const bool is_short = static_cast<bool>(find_in(text, R"(\A\d{4}(-\d\d)?\z)"));
    const std::optional<Seconds> date =
        parse_moment(is_short ? text + rest : text, settings.text(option::kTimezone));
    if (!date)
      throw Error(
          "'{}' is not a date such as 2026-03-01, 2026-03 or 2026-03-01T14:30, or an age such as "
          "30d",
          text);
    return *date;
  });
  return dates.empty() ? std::nullopt : std::optional(dates[0]);
}

/// A key that is misspelt would otherwise look like one that matches nothing.
class KeyCheck {
 public:
  KeyCheck(const RunFilter& filter, const std::string& key) {
    for (const auto& each : filter.where) unseen_.insert(each.first);
    if (!key.empty()) unseen_.insert(key);
  }

  void add(const Summary& run) {
    std::erase_if(unseen_, [&](const std::string& key) { return !value_of_key(run, key).empty(); });
    if (unseen_.empty()) return;
    for (std::string& key : keys_of(run)) known_.insert(std::move(key));
  }

  Diagnostics warnings() const {
    const std::vector<std::string> known(known_.begin(), known_.end());
    if (known.empty()) return {};
    return transformed(unseen_, [&](const std::string& key) {
      const std::string hint = suggestion(key, known);
      return Diagnostic(code::kKeyUnknown, strf("No run has the key '{}'.", key),
                        hint.empty() ? strf("They have {}.", some_of(known)) : hint.substr(1));
    });
  }

 private:
  std::set<std::string> unseen_;
  std::set<std::string> known_;
};

}  // namespace

void SelectedRuns::require_some() const {
  if (!runs.empty()) return;
  if (left_out > 0)
    throw Error("no run in {} matches.{}{}", title, warnings.empty() ? "" : " ",
                warnings.empty() ? "" : warnings[0].message());
  if (!unreadable.empty()) throw Error("{}", unreadable[0].message());
  throw Error("there are no runs in {}", title);
}

SelectedRuns select_runs(const Settings& settings, Detail detail,
                         const std::vector<std::string>& also, const std::string& key) {
  const RunFilter filter{settings.all(option::kWhere), date_from(settings, option::kSince),
                         date_from(settings, option::kBefore)};
  const std::vector<std::string> paths =
      settings.operands.empty() ? std::vector{settings.results().string()} : settings.operands;
  SelectedRuns selected{.title = some_of(paths)};
  KeyCheck keys(filter, key);
  std::set<Path> seen;
  size_t undated = 0;
  const auto is_new = [&](const Path& path) {
    std::error_code ignored;
    return paths.size() == 1 || seen.insert(weakly_canonical(absolute(path), ignored)).second;
  };
  const auto take = [&](Summary run) {
    if (!run.path.empty() && !is_new(run.path)) return;
    keys.add(run);
    if (filter.keeps(run)) {
      selected.runs.push_back(std::move(run));
    } else {
      ++selected.left_out;
      if ((filter.since || filter.before) && run.unix_start <= Seconds(0) &&
          RunFilter{filter.where}.keeps(run))
        ++undated;
    }
  };
  for (const std::string& path : paths) {
    if (is_folder(path) || settings.operands.empty()) {
      for_each_run(path, selected.unreadable, take, detail, also);
    } else if (is_new(path)) {
      for (Summary& run : load_side(path, sources_from(settings)).side.runs) take(std::move(run));
    }
  }
  std::ranges::stable_sort(selected.runs, {}, &Summary::unix_start);
  selected.warnings = keys.warnings();
  if (undated > 0)
    selected.warnings.emplace_back(
        code::kDateUnclear, strf("Left out, for having no date: {}.", counted(undated, "run")));
  return selected;
}

}  // namespace wattmark
