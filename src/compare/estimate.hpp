// The ratio of one metric between two sides, allowing for how machines really vary: from one run to
// the next, and with the odd wild trial. docs/compare.md gives the method.
#pragma once

#include "compare/odd_trials.hpp"
#include "compare/ratio.hpp"

namespace wattmark {

struct Estimate {
  std::optional<Ratio> ratio;   ///< Nothing unless both means are positive.
  std::array<double, 2> means;  ///< Those that the ratio is of.
  std::vector<OddTrial> odd;    ///< They are left out.
  bool is_by_run = false;       ///< Each run is one observation. Otherwise each trial is.
  std::array<int, 2> observations{};
  double variance = 0;  ///< Of the logarithm of the ratio of one observation to one.
};

enum class OddTrials { left_out, kept };

/// `order` is empty, or for interleaved trials as `ratio_under_drift` takes it.
Estimate estimate_ratio(const Trials& base, const Trials& other, std::string_view order = "",
                        OddTrials odd_trials = OddTrials::left_out);

/// Names the trials that were left out of `metric`. Nothing if there are none.
std::optional<Diagnostic> note_on_odd_trials(const Estimate& estimate, const std::string& metric,
                                             const std::array<const Trials*, 2>& sides,
                                             const std::array<std::string, 2>& labels);

}  // namespace wattmark
