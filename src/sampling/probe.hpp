// The part of a sampler that knows its sensors. It lives in the sampler's process.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <functional>
#include <limits>
#include <string>

#include "model/run.hpp"
#include "os/clock.hpp"
#include "store/journal_writer.hpp"
#include "store/spooled_file.hpp"

namespace wattmark {

/// Error counters add up, so they need reading only now and then, and at the end.
inline constexpr Seconds kFabricPeriod{30};

/// Why a reading is taken.
enum class Occasion : char { tick = 't', start = 's', mark = 'm', end = 'e', last = 'l' };

/// Memory that a sampler and the supervisor share, so that neither has to wake the other.
struct SamplerState {
  /// When it woke or a driver last answered, on the boot clock. Negative while it sleeps.
  std::atomic<double> busy_since{-1};
  std::atomic<bool> has_started{false};  ///< Its driver has started, or there is none.
  std::atomic<unsigned> requests{0};     ///< How many have been sent to it.
  std::atomic<bool> has_unread_mark{false};
  std::atomic<double> cpu_time{0};  ///< Its own, at the end of its last run.
  std::atomic<int> write_error{0};
  std::atomic<int> workload_pid{0};
  std::atomic<int> service_pid{0};
  std::atomic<bool> is_followed{false};  ///< A live status or export wants each row at once.
  std::atomic<bool> spares_disk{false};  ///< Rows wait in memory, for a disk benchmark.
  std::atomic<bool> gpus_are_sampled{false};
  std::array<std::atomic<double>, 32> signalled_at{};  ///< By signal, on the boot clock.

  /// The line of the event that lists the GPUs, for a sampler that replaces this one.
  std::array<char, 65536> gpus_found;
  std::atomic<size_t> gpus_found_size{0};

  void note_progress() { busy_since.store(boot_time().value, std::memory_order_relaxed); }
};

/// A sampler's name, as it is written in a sentence.
inline std::string label_of(std::string_view sampler) {
  if (sampler == kGpuSampler) return "GPU";
  if (sampler == kNodeSampler) return "node meter's";
  if (sampler == kGraceSampler) return "Grace CPU's";
  return sampler == kCpuSampler ? "CPU" : std::string(sampler);
}

inline Diagnostic sensor_hung(std::string_view sampler) {
  const std::string fact =
      "The " + label_of(sampler) +
      " driver was slow to answer or hung, so its figures may be partial or missing.";
  return Diagnostic(code::kSensorHung, fact, "Check the kernel log, then measure again.")
      .about({std::string(sampler)});
}

/// The first time after `now` that is a whole number of periods from `due`. A late wake-up then
/// delays no other, and missed ones are not made up.
inline Seconds next_on_grid(Seconds due, Seconds period, Seconds now) {
  return due + period * (std::floor((now - due) / period) + 1);
}

/// What a sampler has to write.
struct SamplerSpools {
  Spool events{kJournalSpoolSize};
  Spool samples{kJournalSpoolSize};
  Spool log{kLogSpoolSize};

  std::array<Spool*, 3> all() { return {&events, &samples, &log}; }
};

struct ProbeContext {
  Plan plan;
  Path sysfs;
  RunClock clock;
  SamplerSpools* spools = nullptr;  ///< In a sampler's process.
};

class Probe {
 public:
  static constexpr Seconds kNever{std::numeric_limits<double>::infinity()};

  Probe(const ProbeContext& context, SampleColumns columns)
      : events_(JournalFile(context.spools->events)),
        samples_(JournalFile(context.spools->samples), std::move(columns)) {}
  virtual ~Probe() = default;

  virtual bool has_devices() const = 0;
  virtual Seconds period() const = 0;
  virtual void record(Occasion occasion) = 0;

  /// After a start, a mark or an end: whether that left some of its reading to an extra tick.
  virtual bool wants_tick_now() const { return false; }
  /// Called once, at the end of a run.
  virtual void finish() {}

  /// A tick that is slow calls this now and then, and other occasions may be recorded inside it.
  std::function<void()> serve_requests;
  /// A slow reading calls this once it has its time stamp, so that the trial need not wait for it.
  std::function<void()> answer_early;
  bool is_finishing = false;  ///< From then on, a tick should be cut short.

  /// Work between readings.
  virtual Seconds next_poll() const { return kNever; }
  virtual void poll() {}

  bool has_much_to_write() const {
    return !events_.unwritten().empty() || samples_.pending_bytes() > 8192;
  }

  /// Returns 0 or an errno.
  int flush() {
    const int failure = events_.flush();
    return std::max(failure, samples_.flush());
  }

 protected:
  EventWriter events_;
  SampleWriter samples_;
};

}  // namespace wattmark
