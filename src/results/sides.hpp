// Loads the runs of one side of a comparison, from any kind of result that a user can name.
#pragma once

#include <string>
#include <vector>

#include "model/comparison.hpp"
#include "results/foreign_file.hpp"
#include "results/results.hpp"

namespace wattmark {

struct Sources {
  ImportOptions import;
  Path baselines;
};

struct LoadedSide {
  Side side;
  /// For each run, its journal. Empty for a baseline, which has none.
  std::vector<std::function<ForeignRun()>> journals;
};

/// A run, a set, `@NAME`, or a file that `import` reads. Throws if it holds no run.
/// `detail` is for the runs of a set.
LoadedSide load_side(const std::string& path, const Sources& sources,
                     Detail detail = Detail::everything);

/// Labels them by the first of short file name, GPU, name, host, settings and path that tells them
/// apart. Runs of sets have the detail `whole_run`.
std::vector<LoadedSide> load_sides(const std::vector<std::string>& paths, const Sources& sources);

std::vector<Side> without_journals(std::vector<LoadedSide> loaded);

}  // namespace wattmark
