// Turns the marks of a job's processes into the one sequence of phases that a run has.
//
// Each rank of a parallel job marks the same epoch, a little earlier or later than the others. So a
// phase lasts until its last rank has left it, and the ranks' Nth entries count as one. Marks
// without a rank, such as those of the script around torchrun, apply while no rank is in a phase.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/event.hpp"
#include "model/job_message.hpp"

namespace wattmark {

class PhaseTracker {
 public:
  using Fact = decltype(Event::what);

  /// Returns what the message adds to the journal.
  std::vector<Fact> take(const JobMessage& message);

 private:
  struct Entry {
    std::string name;
    size_t number = 0;  ///< Among the sender's entries of that phase, from 1.
  };
  struct Sender {
    std::vector<Entry> open;  ///< The innermost is last.
    std::map<std::string, size_t> entered;
    size_t moved = 0;  ///< The number of its latest message.
  };
  struct Phase {
    size_t recorded = 0;  ///< The number of its latest entry in the journal.
    /// By entry. Work counts only once its entry has time of its own in the journal.
    std::multimap<size_t, Work> waiting;
  };
  /// The ranks, or the one sender that stands for all processes without a rank.
  struct Group {
    std::map<std::string, Sender> senders;
    std::map<std::string, Phase> phases;
  };
  struct Current {
    const Group* group = nullptr;
    std::string name;
    bool operator==(const Current&) const = default;
  };

  void move(Group& group, const JobMessage& message);
  void leave(Group& group, Sender& sender, const JobMessage& message);
  /// Of the senders that are in the current phase, the one that is furthest on. If there is none,
  /// the one that has been in its own for longest. Null if no sender is in a phase.
  const Sender* leader_of(const Group& group) const;
  void follow(Group& group, const Sender& leader);

  Group ranks_;
  Group unranked_;
  Current current_;
  size_t messages_ = 0;
  std::vector<Fact> facts_;
};

}  // namespace wattmark
