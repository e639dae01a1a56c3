// The sentence that a ranking ends with. It claims only what the noise allows.
#pragma once

#include "model/sweep.hpp"
#include "sets/noise.hpp"

namespace wattmark {

std::string conclusion_of(const SettingRanking& ranking, const SharedNoise& time,
                          const SharedNoise& energy);

}  // namespace wattmark
