#include "compare/compare.hpp"

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/plan.hpp"
#include "report/decisions.hpp"
#include "store/comparison_json.hpp"

namespace wattmark {
namespace {

int compare_paths(const Settings& settings) {
  if (settings.operands.size() < 2)
    throw Error("compare needs two PATHs or more, as in: wattmark compare a100 h100");
  const Basis basis = basis_from(settings);
  const Comparison comparison =
      compare(without_journals(load_sides(settings.operands, sources_from(settings))), basis,
              settings.is_on(option::kStrict));
  print(
      settings.wants_json()
          ? to_json(comparison)
          : to_text(document_of(comparison, settings.is_on(option::kAll), false), stdout_style()));
  return comparison.refusal.empty() ? 0 : exit_status::kNotComparable;
}

}  // namespace

Subcommand compare_subcommand() {
  return {.name = "compare",
          .purpose = "Give results' ratios to the first, and what else differed",
          .example = "wattmark compare a100 h100 --per-watt",
          .operands = {Operands::at_least_one, "PATH",
                       "Two or more: a run, a set, @BASELINE, or a file that import reads"},
          .options = list_of(option::kJson, option::kAll, option::kForComparing),
          .run = compare_paths};
}

}  // namespace wattmark
