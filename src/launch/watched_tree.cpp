#include "launch/watched_tree.hpp"

#include <unistd.h>

#include <utility>

#include "model/lists.hpp"

namespace wattmark {

WatchedTree::WatchedTree(int root) : root_(root) {
  if (const std::optional<ProcessFacts> facts = process_facts(root)) known_[root] = *facts;
}

Seconds WatchedTree::cpu_time() {
  const std::map<int, ProcessFacts> before = std::exchange(known_, still_there());
  for (const auto& [pid, process] : before) {
    if (!known_.contains(pid) && !has_heir(process, before)) of_the_gone_ += process.cpu_time;
  }
  Seconds time = of_the_gone_;
  for (const auto& [pid, process] : known_) time += process.cpu_time;
  return time;
}

std::map<int, ProcessFacts> WatchedTree::still_there() const {
  std::map<int, ProcessFacts> found;
  // Parents come before their children, so each process is read once.
  std::vector<ProcessFacts> oldest_first =
      transformed(known_, [](auto& each) { return each.second; });
  std::ranges::sort(oldest_first, {}, &ProcessFacts::start_ticks);
  for (const ProcessFacts& old : oldest_first) {
    const std::optional<ProcessFacts> now =
        found.contains(old.pid) ? std::nullopt : process_facts(old.pid);
    if (!now || now->start_ticks != old.start_ticks) continue;
    found[old.pid] = *now;
    // wattmark may itself have been started by the process, as from a notebook.
    for (const ProcessFacts& below : processes_below(old.pid, {getpid()})) found[below.pid] = below;
  }
  return found;
}

/// Whether a process that is still watched has taken its CPU time over, by waiting for it.
bool WatchedTree::has_heir(const ProcessFacts& gone,
                           const std::map<int, ProcessFacts>& before) const {
  for (auto parent = before.find(gone.parent); parent != before.end();
       parent = before.find(parent->second.parent)) {
    if (parent->second.ignores_children) return false;
    if (known_.contains(parent->first)) return true;
  }
  return false;
}

}  // namespace wattmark
