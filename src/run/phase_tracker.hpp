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
  /// Returns the marks that the message causes.
  std::vector<Marked> take(const JobMessage& message);

 private:
  struct Entry {
    std::string name;
    size_t number = 0;         ///< Among the sender's entries of that phase, from 1.
    std::optional<Work> work;  ///< Until it is recorded.
  };
  struct Sender {
    std::vector<Entry> open;  ///< The innermost is last.
    std::map<std::string, size_t> entered;
    size_t moved = 0;  ///< The number of its latest message.
  };
  /// The ranks, or the one sender that stands for all processes without a rank.
  struct Group {
    std::map<std::string, Sender> senders;
    std::map<std::string, size_t> recorded;  ///< Each phase's highest entry so far.
  };
  struct Current {
    const Group* group = nullptr;
    std::string name;
    bool operator==(const Current&) const = default;
  };

  static void move(Sender& sender, const JobMessage& message);
  /// The current phase while any sender is in it, and then that of the one that has been in its own
  /// for longest. Null if none of them is in a phase.
  const std::string* leading_phase(const Group& group) const;
  std::vector<Marked> follow(Group& group, const std::string& phase);

  Group ranks_;
  Group unranked_;
  Current current_;
  size_t messages_ = 0;
};

}  // namespace wattmark
