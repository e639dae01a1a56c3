// A sweep of `serve` over concurrency or rate. More load is nearly always faster and cheaper for
// each token, so the question is how much the latency limits allow.
#pragma once

#include "sets/ranking.hpp"

namespace wattmark {

/// Does nothing to any other sweep. For this kind it fills in `ranking.load`, recommends the
/// highest load that met the limits in every trial, and rewrites the conclusion.
void judge_loads(const std::vector<Candidate>& candidates, SettingRanking& ranking);

}  // namespace wattmark
