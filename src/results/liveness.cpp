#include "results/liveness.hpp"

#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "os/clock.hpp"
#include "os/process_table.hpp"
#include "sensors/host/host.hpp"

namespace wattmark {
namespace {

bool is_of_this_boot(const RunHeader& header) {
  static const std::string ours = boot_id();
  return !ours.empty() && header.host.boot_id == ours;
}

}  // namespace

Owner this_owner() {
  const std::optional<ProcessFacts> facts = process_facts(getpid());
  return {getpid(), facts ? facts->start_ticks : 0, pid_namespace()};
}

Seconds time_in_run(const RunHeader& header) {
  return is_of_this_boot(header) ? boot_time() - header.boot_anchor
                                 : unix_time() - header.unix_anchor;
}

bool is_alive(const RunAccumulator& recorded) {
  const RunHeader& header = recorded.header;
  if (recorded.ending || !header.owner || header.owner->pid <= 0) return false;
  if (is_of_this_boot(header) && header.owner->pid_namespace == pid_namespace()) {
    if (const std::optional<ProcessFacts> facts = process_facts(header.owner->pid)) {
      return !facts->ended && facts->start_ticks == header.owner->start_ticks;
    }
    // /proc may be hiding another user's process.
    if (kill(header.owner->pid, 0) != 0 && errno == ESRCH) return false;
  }
  // A row is written every 30 s at the least, and NFS may hold it back for a minute.
  return time_in_run(header) - recorded.timeline.horizon() < kLongestCpuPeriod + Seconds(90);
}

}  // namespace wattmark
