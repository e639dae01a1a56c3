#include "sets/history.hpp"

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/report.hpp"
#include "cli/selection.hpp"
#include "report/trends.hpp"
#include "store/history_json.hpp"

namespace wattmark {
namespace {

HistoryBy parse_history_by(std::string_view text) {
  if (text == "commit") return HistoryBy::commit;
  if (text == "host") return HistoryBy::host;
  throw Error("'{}' is neither commit nor host", text);
}

constexpr Option kFollowed{"on", "METRIC", "What to follow; default: the headline. May be repeated",
                           parse_text, option::kRepeats};
constexpr Option kDividedBy{"by", "commit|host",
                            "A point for each commit, or a series by date for each host",
                            parse_history_by};
constexpr Option kLeastChange{"threshold", "2%", "The least change to name", parse_threshold,
                              option::kSetting};

int history(const Settings& settings) {
  check_pages(settings);
  HistoryRules rules{.by = settings.get(kDividedBy).value_or(HistoryBy::run), .checkouts = {"."}};
  for (const std::string& metric : settings.all(kFollowed)) {
    if (!is_in(metric, rules.metrics)) rules.metrics.push_back(metric);
  }
  rules.threshold = settings.get(kLeastChange).value_or(rules.threshold);
  for (const std::string& path : settings.operands) {
    if (is_folder(path) && !is_run(path)) rules.checkouts.emplace_back(path);
  }
  const SelectedRuns selected = select_runs(settings, Detail::totals, rules.metrics);
  selected.require_some();
  RunHistory found = history_of(selected.runs, rules);
  append(found.warnings, selected.unreadable);
  append(found.warnings, selected.warnings);
  const bool shows_all = settings.is_on(option::kAll);
  if (settings.is_given(option::kOutput))
    write_pages(settings, document_of(found, selected.title, shows_all, true));
  print(settings.wants_json()
            ? to_json(found)
            : to_text(document_of(found, selected.title, shows_all, false), stdout_style()));
  return 0;
}

}  // namespace

Subcommand history_subcommand() {
  return {.name = "history",
          .purpose = "Show when a result changed, over commits or dates",
          .example = "wattmark history nightly --on energy --output trend.html",
          .operands = {Operands::any, "SET", "Default: the results folder"},
          .options = list_of(kFollowed, kDividedBy, kLeastChange, option::kForChoosing,
                             option::kAll.with_help("List every point, however many"),
                             option::kOutput, option::kJson),
          .run = history};
}

}  // namespace wattmark
