// The state behind the stand-in NVML, set by words of the form key=value in FAKE_NVML.
//
// Times are seconds since the first nvmlInit_v2, or with `clock=FILE` since the time on the boot
// clock that the workload writes into FILE.
#pragma once

#include <string>
#include <vector>

#include "fakes/load.hpp"

namespace fake {

struct Model {
  const char* name;
  int major, minor;
  unsigned cores, clock_mhz, limit_watts;
  bool has_gpm;
};

struct Machine {
  Machine();

  /// Negative until the load begins.
  double now();
  /// Whether the time has come for something that is set for `time`, if it is set at all.
  bool is_past(double time) { return time >= 0 && now() >= time; }
  double joules();
  /// Hangs or crashes if it is time to.
  void misbehave();

  Load load;
  Model model{};
  std::string driver = "590.48.01";
  unsigned gpus = 1;
  std::string counter = "steps";  ///< Or "still", "half", "reset", or an error code.
  int counter_error = 0;
  std::string power = "gpu";  ///< Or "module" or "none".
  std::string at_start;       ///< "hang", "crash", "slow", or an error code.
  double hang_at = -1;
  double hang_for = 1e9;
  double crash_at = -1;
  double lose_at = -1;
  unsigned lose = 0;
  double heat_at = -1;
  double cap_at = -1;
  double ecc_at = -1;
  int mig = -1;
  int forbid = -1;
  unsigned set_clock = 0;
  bool wide_pcie = false;
  unsigned width = 16;
  unsigned limit = 0;
  unsigned repairs = 0;        ///< 1 if pending, 2 if failed.
  std::vector<unsigned> xids;  ///< One every 0.5 s.
  std::string pids;            ///< A file of them.

 private:
  std::string clock_;
  double loaded_;
  double origin_;
};

Machine& machine();

}  // namespace fake
