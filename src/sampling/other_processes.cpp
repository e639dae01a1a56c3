#include "sampling/other_processes.hpp"

#include <cerrno>
#include <csignal>
#include <utility>

#include "os/process_table.hpp"

namespace wattmark {

std::optional<Event> OtherProcesses::judge(int gpu, int pid, Seconds now) {
  constexpr size_t kMostRemembered = 4096;
  constexpr size_t kMostReported = 256;
  if (is_settled_.size() > kMostRemembered) is_settled_.clear();
  const auto [entry, is_new] = is_settled_.emplace(std::pair(gpu, pid), true);
  if (!is_new && entry->second) return std::nullopt;
  entry->second = true;
  if (descends_from(pid, supervisor_) || (root_ > 0 && (pid == root_ || descends_from(pid, root_))))
    return std::nullopt;
  if (std::ranges::any_of(ranks_, [&](int rank) { return descends_from(pid, rank); }))
    return std::nullopt;

  // /proc may hide other users' processes, and kill still knows of them.
  const std::optional<ProcessFacts> facts = process_facts(pid);
  if (shares_host_pids_ && (facts || (kill(pid, 0) != 0 && errno == EPERM))) {
    if (++reported_ > kMostReported) return std::nullopt;
    return Event{now, OtherProcessSeen{gpu, pid, facts ? facts->name : ""}};
  }
  // It may just have ended, so it gets a second look.
  entry->second = !is_new;
  if (is_new || std::exchange(has_admitted_doubt_, true)) return std::nullopt;
  return Event{
      now, Diagnostic{code::kGpuOwnerUnknown,
                      "The driver lists processes that cannot be matched to any here, as "
                      "happens in a container, so it is not known whether the GPU was shared."}};
}

}  // namespace wattmark
