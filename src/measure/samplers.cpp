#include "measure/samplers.hpp"

#include <poll.h>

#include "measure/cpu_probe.hpp"
#include "measure/gpu_probe.hpp"
#include "model/error.hpp"

namespace wattmark {
namespace {

/// The longest that a driver which has started may delay the workload, or wattmark's end.
constexpr Seconds kLongestDelay{2.8};
/// A call that takes longer has hung.
constexpr Seconds kPatience{1.5};
/// A survey is all about the driver's answers, so it waits as long as they keep coming.
constexpr Seconds kLongestSurvey{300};
/// A driver in persistence mode starts well within this.
constexpr Seconds kQuickStart{1};

constexpr std::string_view kPersistenceAdvice =
    "An administrator can keep it loaded with persistence mode (nvidia-smi -pm 1)";

std::shared_ptr<Sampler> make_gpu_sampler() {
  // The set is made in the sampler's process, and lasts as long as that does.
  return std::make_shared<Sampler>(
      "GPU",
      [set = std::shared_ptr<GpuSet>()](const ProbeContext& context, SamplerState& state) mutable {
        if (!set) set = std::make_shared<GpuSet>(context, state);
        return std::make_unique<GpuProbe>(context, state, *set);
      });
}

}  // namespace

void DriverAccess::keep_between_runs() {
  if (!kept) kept = make_gpu_sampler();
}

Samplers::Samplers(const ProbeContext& context, const DriverAccess& driver,
                   const Sampler::Report& report)
    : context_(context),
      driver_(driver),
      report_(report),
      gpu_owner_(driver.kept ? driver.kept : make_gpu_sampler()),
      gpu_(*gpu_owner_),
      cpu_("CPU", [](const ProbeContext& run, const SamplerState& state) {
        return std::make_unique<CpuProbe>(run, state);
      }) {
  gpu_.begin(context, report, driver.kept != nullptr);
  cpu_.begin(context, report);
}

Samplers::~Samplers() {
  if (has_stopped_) return;
  gpu_.ask_to_finish();
  gpu_.finish();
}

void Samplers::await_driver(int signals, const std::function<bool()>& is_interrupted) {
  // A suite waits in vain only once.
  const Seconds wait =
      gpu_.has_failed_to_start() ? std::min(driver_.wait, kLongestDelay) : driver_.wait;
  bool is_slow = false;
  while (gpu_.is_starting()) {
    const Seconds waited = boot_time() - began_;
    if (waited >= wait) {
      gpu_.give_up_on_start();
      return report_({"sensor_hung", strf("The GPU driver had not started after {:g} s, so GPU "
                                          "figures are partial or missing. Raise --driver-wait, or "
                                          "have persistence mode turned on (nvidia-smi -pm 1).",
                                          wait.value)});
    }
    if (waited >= kQuickStart && !std::exchange(is_slow, true) && driver_.announce) {
      driver_.announce(strf("Waiting up to {:g} s for the GPU driver to start. {}.", wait.value,
                            kPersistenceAdvice));
    }
    std::array<pollfd, 2> watched{{{signals, POLLIN}, {gpu_.descriptor(), POLLIN}}};
    wait_for_any(watched.data(), watched.size(), std::min(wait - waited, Seconds(0.02)));
    if (watched[0].revents != 0 && is_interrupted()) return gpu_.give_up_on_start();
  }
  if (!is_slow) return;
  report_({"driver_slow_start",
           strf("The GPU driver took {:.1f} s to start, before the measurement began. {}.",
                (boot_time() - began_).value, kPersistenceAdvice),
           true});
}

void Samplers::await_gpu(Seconds for_a_call) {
  if (context_.plan.is_survey) return gpu_.await(kLongestDelay, kLongestSurvey);
  gpu_.await(for_a_call, kLongestDelay);
}

void Samplers::read_at_start() {
  const bool is_first = std::exchange(is_first_trial_, false);
  gpu_.request(Occasion::start);
  await_gpu(is_first ? kLongestDelay : kPatience);
  if (is_first && gpu_.refusal()) throw Error("{}", *gpu_.refusal());
  // The CPU's counters are the finer ones, so they are read last.
  cpu_.state().gpus_are_sampled = gpu_.is_sampling();
  cpu_.request(Occasion::start);
  cpu_.await(kPatience, kPatience);
}

void Samplers::read_at_mark() {
  cpu_.request(Occasion::mark, false);
  gpu_.request(Occasion::mark, false);
}

void Samplers::ask_at_end() {
  cpu_.state().workload_pid = 0;
  cpu_.request(Occasion::end);
  gpu_.request(Occasion::end);
}

void Samplers::await_end() {
  cpu_.await(kPatience, kPatience);
  await_gpu(kPatience);
}

bool Samplers::witnessed(int signal) {
  // Slurm and systemd signal a job's processes one after another.
  sleep_for(Seconds(0.05));
  cpu_.request(Occasion::mark);
  cpu_.await(kPatience, kPatience);
  return boot_time() - Seconds(cpu_.state().signalled_at.at(signal).exchange(0)) < kPatience;
}

void Samplers::check() {
  gpu_.check();
  cpu_.check();
  cpu_.state().gpus_are_sampled = gpu_.is_sampling();
}

void Samplers::check_exits() {
  gpu_.check_exit();
  cpu_.check_exit();
}

int Samplers::write_error() {
  return std::max<int>(gpu_.state().write_error, cpu_.state().write_error);
}

Seconds Samplers::stop() {
  if (gpu_.refusal()) {
    report_({"gpu_unmeasured", strf("GPU energy is missing from the total: {}.", *gpu_.refusal())});
  }
  has_stopped_ = true;
  gpu_.ask_to_finish();
  cpu_.ask_to_finish();
  await_gpu(kPatience);
  cpu_.await(kPatience, kPatience);
  return gpu_.finish() + cpu_.finish();
}

}  // namespace wattmark
