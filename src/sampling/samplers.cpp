#include "sampling/samplers.hpp"

#include <poll.h>

#include "model/error.hpp"
#include "sampling/gpu_probe.hpp"
#include "sampling/sensor_probe.hpp"

namespace wattmark {
namespace {

/// The longest that a driver which has started may delay the workload, or wattmark's end.
constexpr Seconds kLongestDelay{2.8};
/// A call that takes longer has hung.
constexpr Seconds kCallTimeout{1.5};
/// A survey is all about the driver's answers, so it waits as long as they keep coming.
constexpr Seconds kLongestSurvey{300};
/// A driver in persistence mode starts well within this.
constexpr Seconds kQuickStart{1};

constexpr std::string_view kPersistenceAdvice =
    "An administrator can keep it loaded with persistence mode (nvidia-smi -pm 1)";

std::shared_ptr<Sampler> make_gpu_sampler() {
  // The set is made in the sampler's process, and lasts as long as that does.
  return std::make_shared<Sampler>(
      kGpuSampler,
      [set = std::shared_ptr<GpuSet>()](const ProbeContext& context, SamplerState& state) mutable {
        if (!set) set = std::make_shared<GpuSet>(context, state);
        return std::make_unique<GpuProbe>(context, state, *set);
      });
}

}  // namespace

void DriverAccess::keep_between_runs() {
  if (!kept) kept = make_gpu_sampler();
}

Samplers::Samplers(const ProbeContext& context, const DriverAccess& driver, const JobTree& job,
                   const Sampler::Report& report)
    : context_(context),
      driver_(driver),
      report_(report),
      gpu_owner_(driver.kept ? driver.kept : make_gpu_sampler()),
      gpu_(*gpu_owner_) {
  gpu_.begin(context, report, driver.kept != nullptr);
  for (const std::string& name : sensor_samplers(context)) {
    std::deque<Sampler>& list = name == kNodeSampler || name == kGraceSampler ? slow_ : others_;
    all_.push_back(
        &list.emplace_back(name, [name, &job](const ProbeContext& run, const SamplerState& state) {
          return make_sensor_probe(name, run, state, job);
        }));
    list.back().begin(context, report);
  }
  all_.push_back(&gpu_);
}

Samplers::~Samplers() {
  if (has_stopped_) return;
  gpu_.ask_to_finish();
  gpu_.finish();
}

void Samplers::await_driver(int signals, const std::function<bool()>& is_interrupted) {
  // If the driver failed to start for an earlier benchmark, do not wait so long again.
  const Seconds wait =
      gpu_.has_failed_to_start() ? std::min(driver_.wait, kLongestDelay) : driver_.wait;
  bool is_slow = false;
  while (gpu_.is_starting()) {
    const Seconds waited = boot_time() - began_;
    if (waited >= wait) {
      gpu_.give_up_on_start();
      const std::string fact = strf(
          "The GPU driver had not started after {:g} s, so GPU figures are partial or missing.",
          wait.value);
      const char* remedy =
          "Raise --driver-wait, or have persistence mode turned on (nvidia-smi -pm 1).";
      return report_(Diagnostic(code::kSensorHung, fact, remedy).about({std::string(kGpuSampler)}));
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
  report_({code::kDriverSlowStart,
           strf("The GPU driver took {:.1f} s to start, before the measurement began.",
                (boot_time() - began_).value),
           strf("{}.", kPersistenceAdvice)});
}

void Samplers::await_gpu(Seconds for_a_call) {
  if (context_.plan.is_survey) return gpu_.await(kLongestDelay, kLongestSurvey);
  gpu_.await(for_a_call, kLongestDelay);
}

void Samplers::read_at_start() {
  const bool is_first = std::exchange(is_first_trial_, false);
  // These come first, so that one that hangs does not part the other readings from the start. In
  // later trials, their readings of the trial before will do.
  for (Sampler& sampler : slow_) sampler.request(Occasion::start, is_first);
  for (Sampler& sampler : slow_) sampler.await(kCallTimeout, kCallTimeout);
  gpu_.request(Occasion::start);
  await_gpu(is_first ? kLongestDelay : kCallTimeout);
  if (is_first && gpu_.refusal()) throw Error("{}", *gpu_.refusal());
  cpu().state().gpus_are_sampled = gpu_.is_sampling();
  // The CPU's counters are the finest, so they are read last.
  for (auto sampler = others_.rbegin(); sampler != others_.rend(); ++sampler) {
    sampler->request(Occasion::start);
    sampler->await(kCallTimeout, kCallTimeout);
  }
}

void Samplers::follow() {
  for (Sampler* sampler : all_) sampler->state().is_followed = true;
}

void Samplers::spare_disk() {
  for (Sampler* sampler : all_) sampler->state().spares_disk = true;
}

void Samplers::read_at_mark() {
  for (Sampler* sampler : all_) sampler->request(Occasion::mark, false);
}

void Samplers::ask_at_end() {
  for (Sampler& sampler : others_) sampler.request(Occasion::end);
  gpu_.request(Occasion::end);
  for (Sampler& sampler : slow_) sampler.request(Occasion::end, false);
}

void Samplers::await_end() {
  for (Sampler& sampler : others_) sampler.await(kCallTimeout, kCallTimeout);
  await_gpu(kCallTimeout);
}

bool Samplers::witnessed(int signal) {
  // Slurm and systemd signal a job's processes one after another.
  sleep_for(Seconds(0.05));
  cpu().request(Occasion::mark);
  cpu().await(kCallTimeout, kCallTimeout);
  return boot_time() - Seconds(cpu().state().signalled_at.at(signal).exchange(0)) < kCallTimeout;
}

std::vector<SpooledFile> Samplers::files() {
  std::vector<SpooledFile> files;
  for (Sampler* sampler : all_) append(files, sampler->files());
  return files;
}

void Samplers::check() {
  for (Sampler* sampler : all_) sampler->check();
  cpu().state().gpus_are_sampled = gpu_.is_sampling();
}

void Samplers::check_exits() {
  for (Sampler* sampler : all_) sampler->check_exit();
}

int Samplers::write_error() {
  int error = 0;
  for (Sampler* sampler : all_) error = std::max<int>(error, sampler->state().write_error);
  return error;
}

Seconds Samplers::stop() {
  if (gpu_.refusal()) {
    report_(
        {code::kGpuUnmeasured, strf("GPU energy is missing from the total: {}.", *gpu_.refusal())});
  }
  has_stopped_ = true;
  for (Sampler* sampler : all_) sampler->ask_to_finish();
  await_end();
  // One may have a reading to finish before it takes the last.
  for (Sampler& sampler : slow_) sampler.await(kCallTimeout, kLongestDelay);
  Seconds cpu_time;
  for (Sampler* sampler : all_) cpu_time += sampler->finish();
  return cpu_time;
}

}  // namespace wattmark
