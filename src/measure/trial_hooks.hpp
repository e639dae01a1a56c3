// How a benchmark takes part in its run. With hooks, the output is saved but not passed on, and the
// command gets no input.
#pragma once

#include <string>
#include <vector>

#include "model/event.hpp"
#include "os/files.hpp"
#include "os/process.hpp"

namespace wattmark {

struct FinishedTrial {
  TrialEnded ending;
  Seconds duration;
  bool is_warmup = false;
  Path files;
  std::string output;
  std::string errors;
};

struct Judgement {
  Status status = Status::ok;  ///< `skipped` for a trial that did not get going and does not count.
  std::vector<decltype(Event::what)> facts;
  bool wants_another = false;
};

class TrialHooks {
 public:
  virtual ~TrialHooks() = default;
  virtual void before_trial(const Path& files, Command& command) = 0;
  /// Called on the thread that relays the output.
  virtual void observe(size_t stream, std::string_view bytes) = 0;
  virtual Judgement after_trial(const FinishedTrial& trial) = 0;
};

}  // namespace wattmark
