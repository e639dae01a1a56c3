#include "analysis/set_assumptions.hpp"

#include <map>

#include "analysis/set_totals.hpp"
#include "model/strf.hpp"

namespace wattmark {
namespace {

struct Assumption {
  const char* name;
  std::string (*of)(const Summary&);
};

constexpr std::array kAssumptions{
    Assumption{"Carbon source",
               [](const Summary& run) {
                 if (run.carbon.is_default) return std::string("the world average");
                 return run.carbon.source.empty() ? "the imported file's own" : run.carbon.source;
               }},
    Assumption{"PUE", [](const Summary& run) { return strf("{}", run.carbon.pue); }},
    Assumption{
        "Charged on",
        [](const Summary& run) { return std::string(metric_of(run.costing.charged_on()).name); }},
    Assumption{"Price", [](const Summary& run) {
                 const std::optional<Price>& price = run.costing.price;
                 return price ? strf("{} {} per kWh", price->per_kwh, price->currency)
                              : "none, and so no cost,";
               }}};

struct Coverage {
  size_t runs = 0;
  double energy = 0;
};

/// Empty if all the runs agree.
std::string values_in_words(const Assumption& assumption, const std::vector<Summary>& runs) {
  constexpr size_t kMostValues = 8;
  std::map<std::string, Coverage> by_value;
  double all_energy = 0;
  for (const Summary& run : runs) {
    if (run.results[metric::kEnergy] == nullptr) continue;
    Coverage& coverage = by_value[assumption.of(run)];
    ++coverage.runs;
    coverage.energy += claimed_energy(run);
    all_energy += claimed_energy(run);
  }
  if (by_value.size() < 2) return "";
  Named<Coverage> values(by_value.begin(), by_value.end());
  std::ranges::stable_sort(values, std::greater(),
                           [](const auto& each) { return each.second.energy; });
  std::vector<std::string> parts;
  for (const auto& [value, coverage] : values) {
    if (parts.size() == kMostValues) {
      parts.push_back(strf("{} more", values.size() - kMostValues));
      break;
    }
    parts.push_back(strf("{} for {} ({:.0f}% of the energy)", value, counted(coverage.runs, "run"),
                         all_energy > 0 ? 100 * coverage.energy / all_energy : 0));
  }
  return join(parts, "; ");
}

}  // namespace

std::optional<Diagnostic> check_assumptions(const std::vector<Summary>& runs) {
  std::string fact = "The totals mix assumptions.";
  std::vector<std::string> mixed;
  for (const Assumption& assumption : kAssumptions) {
    const std::string values = values_in_words(assumption, runs);
    if (values.empty()) continue;
    fact += strf(" {}: {}.", assumption.name, values);
    mixed.emplace_back(assumption.name);
  }
  if (mixed.empty()) return std::nullopt;
  return Diagnostic(code::kAssumptionsDiffer, fact,
                    "If that is not meant, wattmark carbon fill gives them all the same.")
      .about(mixed);
}

}  // namespace wattmark
