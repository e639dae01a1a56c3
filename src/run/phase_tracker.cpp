#include "run/phase_tracker.hpp"

#include <utility>

#include "text/numbers.hpp"

namespace wattmark {

std::vector<Marked> PhaseTracker::take(const JobMessage& message) {
  if (message.rank.empty()) ranks_ = {};
  Sender& sender = (message.rank.empty() ? unranked_ : ranks_).senders[message.rank];
  move(sender, message);
  sender.moved = ++messages_;
  for (Group* group : {&ranks_, &unranked_}) {
    if (const Entry* entry = leading_entry(*group)) return follow(*group, *entry);
  }
  if (std::exchange(current_, {}).group == nullptr) return {};
  return {Marked{}};
}

void PhaseTracker::move(Sender& sender, const JobMessage& message) {
  constexpr size_t kDeepest = 1000;
  std::vector<Entry>& open = sender.open;
  if (message.kind == "leave") {
    // Threads and workers of one rank may leave in any order.
    const auto latest = std::ranges::find(open.rbegin(), open.rend(), message.name, &Entry::name);
    if (latest != open.rend()) open.erase(std::next(latest).base());
    return;
  }
  if (message.kind != "enter") open.clear();
  if (message.kind == "end") return;
  if (open.size() == kDeepest) open.erase(open.begin());
  open.push_back({message.name, ++sender.entered[message.name], work_from(message.detail)});
}

const PhaseTracker::Entry* PhaseTracker::leading_entry(const Group& group) const {
  const Sender* slowest = nullptr;
  for (const auto& [rank, sender] : group.senders) {
    if (sender.open.empty()) continue;
    const Entry& entry = sender.open.back();
    if (Current{&group, entry.name, entry.number} == current_) return &entry;
    const bool is_same_phase = slowest != nullptr && slowest->open.back().name == entry.name;
    if (slowest == nullptr || (is_same_phase ? entry.number < slowest->open.back().number
                                             : sender.moved < slowest->moved))
      slowest = &sender;
  }
  return slowest != nullptr ? &slowest->open.back() : nullptr;
}

std::vector<Marked> PhaseTracker::follow(Group& group, const Entry& entry) {
  std::vector<Marked> marks;
  const Current before = std::exchange(current_, {&group, entry.name, entry.number});
  size_t& recorded = group.recorded[entry.name];
  // A fast rank may have been through whole entries while a slow one held the phase.
  const bool has_skipped = before.group == &group && before.name == entry.name;
  if (entry.number > recorded) {
    marks.assign(has_skipped ? entry.number - recorded : 1, {entry.name});
    recorded = entry.number;
  } else if (before != current_) {
    marks.push_back({.name = entry.name, .continues = true});
  }
  for (auto& [rank, sender] : group.senders) {
    if (sender.open.empty() || sender.open.back().name != entry.name || !sender.open.back().work)
      continue;
    if (marks.empty() || marks.back().work)
      marks.push_back({.name = entry.name, .continues = true});
    marks.back().work = std::exchange(sender.open.back().work, std::nullopt);
  }
  return marks;
}

}  // namespace wattmark
