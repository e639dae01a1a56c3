// From a path to a summary.
#pragma once

#include <functional>
#include <string_view>

#include "model/summary.hpp"
#include "store/run_folder.hpp"

namespace wattmark {

/// Summarises a run that has just ended, and stores the summary beside its journal. Never throws:
/// what goes wrong becomes a warning.
Summary conclude_run(const RunFolder& run, const RunHeader& header,
                     std::string_view unwritten_events = {});

/// From the journal, in whatever state it is.
Summary load_run(const RunFolder& run);

enum class Detail {
  totals,     ///< A brief: enough for a list, a history and a set's totals.
  whole_run,  ///< No phases, and of each GPU only its energy, its limit and the headline. A fifth
              ///< of the memory.
  everything,
};

/// Every run under a folder. Stored summaries are used where they are current, and a run that
/// cannot be read becomes a warning. `also` names metrics that are wanted beside the totals.
void for_each_run(const Path& folder, Diagnostics& unreadable,
                  const std::function<void(Summary)>& take, Detail detail = Detail::everything,
                  const std::vector<std::string>& also = {});

/// The same, oldest first.
std::vector<Summary> load_runs(const Path& folder, Diagnostics& unreadable,
                               Detail detail = Detail::everything);

/// The same, with totals.
SetSummary load_set(const Path& folder, Detail detail = Detail::everything);

/// That run, or of those in that folder the newest that is still going, or else the newest of all.
RunFolder newest_run(const Path& path);

/// The totals of runs that are already loaded.
SetSummary gather(std::vector<Summary> runs, const Diagnostics& unreadable = {});

}  // namespace wattmark
