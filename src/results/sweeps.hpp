// A sweep's folder, read back and ranked.
#pragma once

#include "model/sweep.hpp"
#include "os/files.hpp"
#include "results/results.hpp"

namespace wattmark {

/// How far one setting has got.
struct SettingProgress {
  int warmups = 0;
  int trials = 0;
  bool has_failed = false;
};

/// By the position of each setting. Trials that were interrupted do not count.
std::vector<SettingProgress> progress_of(const Path& set, const SweepPlan& plan,
                                         const std::vector<Summary>& runs);

/// `runs` are all those in the folder.
SweepResult rank_sweep(const Path& set, SweepPlan plan, SetSummary runs);

/// Such as "out of memory", or "exit status 2: " and its last line of errors.
std::string why_it_failed(const Summary& run);

}  // namespace wattmark
