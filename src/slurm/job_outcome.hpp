// How a job really ended. An epilog is told 0:0 for one that was cancelled, requeued or out of
// time, and slurmctld knows better only once every node's epilog has returned.
#pragma once

#include "model/summary.hpp"

namespace wattmark {

/// Asks squeue, for up to a few minutes, and corrects the stored run. If squeue does not say, the
/// run gets a note.
void settle_outcome(const Summary& run, const std::string& job);

}  // namespace wattmark
