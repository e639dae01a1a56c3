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
    if (const std::string* phase = leading_phase(*group)) return follow(*group, *phase);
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

const std::string* PhaseTracker::leading_phase(const Group& group) const {
  const Sender* earliest = nullptr;
  for (const auto& [rank, sender] : group.senders) {
    if (sender.open.empty()) continue;
    if (Current{&group, sender.open.back().name} == current_) return &sender.open.back().name;
    if (earliest == nullptr || sender.moved < earliest->moved) earliest = &sender;
  }
  return earliest != nullptr ? &earliest->open.back().name : nullptr;
}

std::vector<Marked> PhaseTracker::follow(Group& group, const std::string& phase) {
  const Marked going_on{.name = phase, .continues = true};
  std::vector<Marked> marks;
  if (std::exchange(current_, {&group, phase}) != Current{&group, phase}) marks = {going_on};
  size_t& recorded = group.recorded[phase];
  for (auto& [rank, sender] : group.senders) {
    if (sender.open.empty() || sender.open.back().name != phase) continue;
    Entry& entry = sender.open.back();
    if (entry.number > recorded) {
      recorded = entry.number;
      if (marks.empty()) marks = {going_on};
      marks[0].continues = false;
    }
    if (!entry.work) continue;
    if (marks.empty() || marks.back().work) marks.push_back(going_on);
    marks.back().work = std::exchange(entry.work, std::nullopt);
  }
  return marks;
}

}  // namespace wattmark
