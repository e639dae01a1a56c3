// Runs a plan's trials. It only launches, passes output on and waits, so that nothing that goes
// wrong with measuring can harm the workload.
#pragma once

#include <string>

#include "model/summary.hpp"
#include "store/run_folder.hpp"

namespace wattmark {

/// The variable that tells `wattmark mark` where to send its mark.
inline constexpr const char* kMarkAddress = "WATTMARK_MARKS";

struct Surroundings {
  Destination destination;
  Path sysfs;
  bool shows_status = false;
};

struct Measured {
  Summary summary;
  int exit_code = 0;
  std::string launch_failure;  ///< Why the command could not be started.
};

/// Throws only before the first trial, and then leaves nothing behind.
Measured measure(const Plan& plan, const Surroundings& surroundings);

}  // namespace wattmark
