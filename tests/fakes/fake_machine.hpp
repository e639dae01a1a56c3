// The state behind the stand-in NVML, set by words of the form key=value in FAKE_NVML. A key of a
// card's sets every card, and N.key=value sets card N alone.
//
// By default it is as awkward as real drivers are reported to be: calls take time, the counters
// step out of phase, and power is a mean over the last second where NVML's manual says so.
//
// Times are seconds since the first nvmlInit_v2, or with `clock=FILE` since the time on the boot
// clock that the workload writes into FILE.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fakes/power_sensor.hpp"
#include "fakes/recording.hpp"

namespace fake {

struct Model {
  std::string name;
  int major, minor;
  unsigned cores, clock_mhz, limit_watts;
  bool has_gpm;
  double lag;  ///< Seconds over which nvmlDeviceGetPowerUsage averages.
};

struct Card {
  Model model{};
  PowerSensor sensor;
  /// Or "still", "half", "reset", an error code, or "module" if it counts the module's energy.
  std::string counter = "steps";
  int counter_error = 0;
  std::string power = "gpu";  ///< Which scope answers. Or "module", "both" or "none".
  double instant_lag = 0;     ///< Seconds over which field 186 averages.
  double wild_at = -1;        ///< The next reading of power and of utilisation is impossible.
  bool has_given_wild_power = false;
  bool has_given_wild_use = false;
  double heat_at = -1;
  double cap_at = -1;
  double ecc_at = -1;
  unsigned set_clock = 0;
  bool wide_pcie = false;
  unsigned width = 16;
  unsigned limit = 0;
  unsigned repairs = 0;      ///< 1 if pending, 2 if failed.
  unsigned uncorrected = 0;  ///< ECC errors from before the start.
  unsigned recovery = 0;     ///< An nvmlDeviceGpuRecoveryAction_t.
  unsigned events = 0;       ///< Bits of clock event reasons that are always set.
  double thermal_at = -1;    ///< As `heat_at`, but the card stays as cool as it was.
  int celsius = 55;          ///< Until `heat_at`.
  int memory_celsius = 61;   ///< 0 if it has no such sensor.
  std::string margin;        ///< Degrees left, or "none". By default, those up to 85 C.
  int use = -1;              ///< Utilisation, if it is not to follow the load.
  unsigned max_width = 16;
  unsigned default_clock = 0;  ///< Its default application clock, if that is not its top clock.
  bool persistence = true;
  bool deprecated_clocks = false;  ///< Calls about application clocks answer "deprecated".
};

struct Machine {
  Machine();

  /// Negative until the load begins.
  double now();
  /// Whether the time has come for something that is set for `time`, if it is set at all.
  bool is_past(double time) { return time >= 0 && now() >= time; }

  /// Begins every call: logs it, and takes the time that it takes.
  void enter(const char* function, int card = -1);
  /// Hangs or crashes if it is time to.
  void misbehave();

  double joules(Card& card);
  double watts(Card& card, double window);
  double module_watts(Card& card, double window);
  /// For a read that may lower the counter.
  void disturb(Card& card);

  std::vector<Card> cards;
  std::string driver = "590.48.01";
  double call_ms = 2;
  double counter_ms = 5;
  unsigned module_gpus = 1;  ///< Cards on each module.
  double module_rest = 0;    ///< W that a module draws beside its cards.
  std::string at_start;      ///< "hang", "crash", "slow", or an error code.
  double hang_at = -1;
  double hang_for = 1e9;
  double crash_at = -1;
  double lose_at = -1;
  unsigned lose = 0;
  std::string spare;  ///< A function that still answers for the lost card.
  int mig = -1;
  int forbid = -1;
  std::vector<unsigned> xids;       ///< One every 0.5 s.
  std::string pids;                 ///< A file of them.
  std::optional<Recording> replay;  ///< Gives the counter, power and the calls' times.

 private:
  double sensor_time(Card& card);

  std::string clock_;
  int log_ = -1;  ///< With `log=FILE`, a line for each call: its time, function and card.
  double loaded_;
  double origin_;
};

Machine& machine();

}  // namespace fake
