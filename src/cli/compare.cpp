#include "cli/compare.hpp"

#include <unistd.h>

#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/plan.hpp"
#include "decide/compare.hpp"
#include "report/decisions.hpp"
#include "store/comparison_json.hpp"

namespace wattmark {
namespace {

int compare_paths(const Arguments& arguments) {
  const Settings settings(arguments);
  if (arguments.operands.size() < 2)
    throw Error("compare needs two PATHs or more, as in: wattmark compare a100 h100");
  const Basis basis = basis_from(arguments);
  const Comparison comparison =
      compare(without_journals(load_sides(arguments.operands, sources_from(settings))), basis,
              arguments.has("strict"));
  print(arguments.has("json") ? to_json(comparison)
                              : to_text(document_of(comparison, arguments.has("all"), false),
                                        Style::of(STDOUT_FILENO)));
  return comparison.refusal.empty() ? 0 : exit_status::kNotComparable;
}

}  // namespace

std::vector<Option> with_basis_options(std::vector<Option> options) {
  options.insert(options.end(),
                 {{"per-watt", "", "Speed over mean power"},
                  {"per-joule", "", "Speed over a trial's energy"},
                  {"per-gpu", "", "Speed and energy for each GPU"},
                  {"per-unit", "", "Time, energy and carbon for each unit of --work"},
                  {"of-peak", "", "Speed as a share of the cards' estimated peak"},
                  {"strict", "", "Refuse unlike hosts and parameters"},
                  option::kBaselines,
                  option::kColumns,
                  option::kGpuCount,
                  option::kTimezone,
                  option::kCarbon,
                  option::kPue});
  return options;
}

Basis basis_from(const Arguments& arguments) {
  size_t chosen = 0;
  for (size_t i = 1; i < kBasisNames.size(); ++i) {
    if (!arguments.has(kBasisNames.at(i))) continue;
    if (chosen != 0)
      throw Error("give --{} or --{}, not both", kBasisNames.at(chosen), kBasisNames.at(i));
    chosen = i;
  }
  return static_cast<Basis>(chosen);
}

Subcommand compare_subcommand() {
  return {.name = "compare",
          .purpose = "Give results' ratios to the first, and what else differed",
          .example = "wattmark compare a100 h100 --per-watt",
          .operands = Subcommand::Operands::at_least_one,
          .operand_name = "PATH",
          .operand_help = "Two or more: a run, a set, @BASELINE, or a file that import reads",
          .options = with_basis_options({option::kJson, {"all", "", "Every metric"}}),
          .run = compare_paths};
}

}  // namespace wattmark
