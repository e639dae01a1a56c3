#include "compare/interleave.hpp"

#include <random>

namespace wattmark {
namespace {

constexpr int kFirstLook = 4;
constexpr double kShareOfLastLook = 0.75;

/// The numbers of trials at which the gate looks at the data: 4, 7, 11, 17, ... and `most`.
std::vector<int> looks_up_to(int most) {
  std::vector<int> looks;
  for (int count = kFirstLook; count < most; count += count / 2 + 1) looks.push_back(count);
  looks.push_back(most);
  return looks;
}

}  // namespace

std::optional<GateResult> gate_interleaved(GateRules rules, const Interleaving& how) {
  const std::vector<int> looks = looks_up_to(how.most_trials);
  const double risk = rules.risk;
  const auto early_looks = static_cast<double>(looks.size() - 1);
  // Both sides ran here, and neither has parameters.
  rules.allowed = {"all"};
  std::vector<Side> sides{{"base"}, {"new"}};
  std::mt19937 coin(how.seed);
  GateResult result;
  for (size_t look = 0; look < looks.size();) {
    const size_t first = coin() & 1U;
    bool has_failed = false;
    for (const size_t side : {first, 1 - first}) {
      std::optional<Summary> trial = how.run_trial(side);
      if (!trial) return std::nullopt;
      has_failed = has_failed || trial->status != Status::ok;
      sides[side].runs.push_back(std::move(*trial));
      rules.order += side == 0 ? 'b' : 'n';
    }
    const auto count = static_cast<int>(sides[0].runs.size());
    const bool is_look = count == looks[look];
    // The first pair is checked too. It cannot decide, but it shows at once if a metric is missing.
    if (!is_look && !has_failed && count > 1) continue;
    if (count == how.most_trials) {
      rules.risk = early_looks == 0 ? risk : risk * kShareOfLastLook;
    } else if (early_looks > 0) {
      rules.risk = risk * (1 - kShareOfLastLook) / early_looks;
    }
    result = gate(sides, rules);
    result.seed = how.seed;
    if (result.verdict != Verdict::inconclusive) break;
    if (is_look) ++look;
    if (is_look && look < looks.size()) how.on_look(result);
  }
  return result;
}

}  // namespace wattmark
