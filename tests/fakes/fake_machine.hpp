// The state behind the stand-in NVML. FAKE_NVML holds its settings, as key=value with spaces
// between. A setting for a card applies to every card, and N.key=value applies to card N alone.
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
  /// "steps" works. Otherwise "still", "half", "reset" (after 1.5 s), an NVML error code, or
  /// "module" if it counts the whole module's energy.
  std::string counter = "steps";
  int counter_error = 0;
  std::string power = "gpu";  ///< What has a power reading: "gpu", "module", "both" or "none".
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
  unsigned default_clock = 0;   ///< Its default application clock, if that is not its top clock.
  unsigned max_generation = 0;  ///< Of PCIe. 0 if it does not say.
  unsigned nvlinks = 0;
  unsigned nvlinks_down = 0;
  double nvlink_drop_at = -1;  ///< One more link goes down.
  double nvlink_errors_at = -1;
  double nvlink_recovery_at = -1;
  unsigned fabric = 0;  ///< An NVML_GPU_FABRIC_STATE.
  bool persistence = true;
  bool deprecated_clocks = false;  ///< Calls about application clocks answer "deprecated".
};

struct Machine {
  Machine();

  /// Negative until the load begins.
  double now();
  /// A negative `time` means never.
  bool is_past(double time) { return time >= 0 && now() >= time; }

  /// Begins every call: logs it, and takes the time that it takes.
  void enter(const char* function, int card = -1);
  /// Hangs or crashes if it is time to.
  void misbehave();

  double joules(Card& card);
  double watts(Card& card, double window);
  double module_watts(Card& card, double window);
  /// Takes `loss_ms` of energy from the counter, as some reads are reported to do.
  void disturb(Card& card);

  std::vector<Card> cards;
  std::string driver = "590.48.01";
  unsigned serial = 0;  ///< Part of each UUID, to tell one machine's cards from another's.
  double call_ms = 2;
  double counter_ms = 5;
  double tensor = 62;        ///< The tensor cores' activity, in percent.
  unsigned memory_gib = 10;  ///< In use on each card.
  unsigned module_gpus = 1;  ///< Cards on each module.
  double module_rest = 0;    ///< W that a module draws beside its cards.
  std::string at_start;      ///< "hang", "crash", "slow", or an error code.
  double hang_at = -1;       ///< The first call from then on takes `hang_for` seconds.
  double hang_for = 1e9;
  double crash_at = -1;  ///< With `clock`, only one process crashes.
  double lose_at = -1;
  unsigned lose = 0;                ///< The card that is lost at `lose_at`.
  std::string spare;                ///< A function that still answers for the lost card.
  int mig = -1;                     ///< The card that is in MIG mode.
  int forbid = -1;                  ///< The card that may not be opened.
  std::vector<unsigned> xids;       ///< One every 0.5 s.
  std::string pids;                 ///< A file that lists the processes on card 0.
  std::optional<Recording> replay;  ///< Gives the counter, power and the calls' times.

 private:
  double sensor_time(Card& card);

  std::string clock_file_;
  bool awaits_load_ = false;
  int log_ = -1;  ///< With `log=FILE`, a line for each call: its time, function and card.
  double loaded_;
  double origin_;
};

Machine& machine();

}  // namespace fake
