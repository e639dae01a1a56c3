// A sweep's --prepare and --cleanup, around one trial.
//
// A process of its own runs both, and goes on to the clean-up as soon as wattmark asks for it or is
// gone. So a GPU does not keep a low power limit because wattmark crashed, or was stopped while its
// disk hung.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "os/helper_process.hpp"

namespace wattmark {

class TrialSetUp {
 public:
  /// Starts `prepare`. Either command may be empty. Throws if no process can be made.
  TrialSetUp(const std::vector<std::string>& prepare, const std::vector<std::string>& cleanup);
  TrialSetUp(const TrialSetUp&) = delete;
  TrialSetUp& operator=(const TrialSetUp&) = delete;
  ~TrialSetUp() { clean_up(); }

  /// These two return why the command failed, or nothing if it did not. Whenever the descriptor
  /// `signals` is readable, `is_interrupted` is asked whether to go on waiting.
  std::optional<std::string> await_prepare(int signals,
                                           const std::function<bool()>& is_interrupted);
  std::optional<std::string> clean_up();

 private:
  std::optional<std::string> next_reply();

  std::optional<HelperProcess> helper_;
  bool is_prepared_ = false;
};

}  // namespace wattmark
