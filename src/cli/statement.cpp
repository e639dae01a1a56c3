#include "sets/statement.hpp"

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/report.hpp"
#include "cli/selection.hpp"
#include "report/project.hpp"
#include "store/history_json.hpp"

namespace wattmark {
namespace {

StatementStyle parse_statement_style(std::string_view text) {
  if (text == "text") return StatementStyle::text;
  if (text == "latex") return StatementStyle::latex;
  if (text == "model-card") return StatementStyle::model_card;
  throw Error("'{}' is not one of text, latex and model-card", text);
}

constexpr Option kStyle{"style", "STYLE", "text, latex, or model-card for Hugging Face",
                        parse_statement_style};

int state_footprint(const Settings& settings) {
  check_pages(settings);
  const StatementStyle style = settings.get(kStyle).value_or(StatementStyle::text);
  SelectedRuns selected = select_runs(settings, Detail::totals);
  selected.require_some();
  const SetSummary set = gather(std::move(selected.runs), selected.unreadable);
  Statement statement = statement_of(set);
  append(statement.warnings, selected.warnings);
  std::string text = in_style(statement, style);
  if (settings.is_given(option::kOutput))
    write_pages(settings, page_of_project(selected.title, set, statement));
  if (settings.wants_json()) {
    text.pop_back();
    print(to_json(statement, text));
    return 0;
  }
  print(style == StatementStyle::text
            ? join(wrapped(text.substr(0, text.size() - 1), stdout_style().width), "\n") + '\n'
            : text);
  say_warnings(statement.warnings);
  return 0;
}

}  // namespace

Subcommand statement_subcommand() {
  return {.name = "statement",
          .purpose = "State a project's energy and carbon, for a paper or a funder",
          .example = "wattmark statement wattmark-results --where project=thesis --style latex",
          .operands = {Operands::any, "PATH",
                       "Runs, sets, or files that import reads; default: the results folder"},
          .options = list_of(kStyle, option::kForChoosing, option::kOutput, option::kJson),
          .run = state_footprint};
}

}  // namespace wattmark
