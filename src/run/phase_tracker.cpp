#include "run/phase_tracker.hpp"

#include <utility>

#include "text/numbers.hpp"

namespace wattmark {

std::vector<PhaseTracker::Fact> PhaseTracker::take(const JobMessage& message) {
  if (message.rank.empty()) ranks_ = {};
  move(message.rank.empty() ? unranked_ : ranks_, message);
  if (const Sender* rank = leader_of(ranks_)) {
    follow(ranks_, *rank);
  } else if (const Sender* unranked = leader_of(unranked_)) {
    follow(unranked_, *unranked);
  } else if (std::exchange(current_, {}).group != nullptr) {
    facts_.emplace_back(Marked{});
  }
  return std::exchange(facts_, {});
}

void PhaseTracker::move(Group& group, const JobMessage& message) {
  constexpr size_t kDeepest = 1000;
  Sender& sender = group.senders[message.rank];
  sender.moved = ++messages_;
  if (message.kind == "leave" || message.kind == "abandon") return leave(group, sender, message);
  if (message.kind != "enter") sender.open.clear();
  if (message.kind == "end") return;
  if (sender.open.size() == kDeepest) sender.open.erase(sender.open.begin());
  const size_t number = ++sender.entered[message.name];
  sender.open.push_back({message.name, number});
  const std::optional<Work> work = work_from(message.detail);
  if (!work) return;
  if (Phase& phase = group.phases[message.name]; number > phase.recorded) {
    phase.waiting.emplace(number, *work);
  } else {
    facts_.emplace_back(WorkStated{message.name, *work});
  }
}

void PhaseTracker::leave(Group& group, Sender& sender, const JobMessage& message) {
  // Threads and workers of one rank may leave in any order.
  const auto latest =
      std::ranges::find(sender.open.rbegin(), sender.open.rend(), message.name, &Entry::name);
  if (latest == sender.open.rend()) return;
  if (message.kind == "abandon" && latest->number <= group.phases[message.name].recorded)
    facts_.emplace_back(PhaseCutShort{message.name});
  sender.open.erase(std::next(latest).base());
}

const PhaseTracker::Sender* PhaseTracker::leader_of(const Group& group) const {
  const Sender* furthest = nullptr;
  const Sender* earliest = nullptr;
  for (const auto& [rank, sender] : group.senders) {
    if (sender.open.empty()) continue;
    const Entry& entry = sender.open.back();
    const bool is_in_current = &group == current_.group && entry.name == current_.name;
    if (is_in_current && (furthest == nullptr || entry.number > furthest->open.back().number))
      furthest = &sender;
    if (earliest == nullptr || sender.moved < earliest->moved) earliest = &sender;
  }
  return furthest != nullptr ? furthest : earliest;
}

void PhaseTracker::follow(Group& group, const Sender& leader) {
  constexpr size_t kMostOuterPhases = 8;
  const Entry& entry = leader.open.back();
  Phase& phase = group.phases[entry.name];
  const bool is_new = entry.number > phase.recorded;
  const Current now{&group, entry.name};
  if (std::exchange(current_, now) == now && !is_new) return;

  Marked mark{entry.name, !is_new};
  const auto add_outer = [&](const Entry& outer) {
    if (&outer != &entry && mark.inside.size() < kMostOuterPhases &&
        !is_in(outer.name, mark.inside))
      mark.inside.push_back(outer.name);
  };
  std::ranges::for_each(unranked_.senders[""].open, add_outer);
  std::ranges::for_each(leader.open, add_outer);
  facts_.emplace_back(std::move(mark));
  if (!is_new) return;

  phase.recorded = entry.number;
  const auto [first, last] = phase.waiting.equal_range(entry.number);
  for (auto each = first; each != last; ++each)
    facts_.emplace_back(WorkStated{entry.name, each->second});
  phase.waiting.erase(phase.waiting.begin(), last);
}

}  // namespace wattmark
