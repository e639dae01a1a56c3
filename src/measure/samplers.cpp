#include "measure/samplers.hpp"

#include "measure/cpu_probe.hpp"
#include "measure/gpu_probe.hpp"
#include "model/error.hpp"

namespace wattmark {
namespace {

/// The longest that a driver may delay the workload's start, and wattmark's end.
constexpr Seconds kStartPatience{3};
constexpr Seconds kPatience{1.5};

}  // namespace

Samplers::Samplers(const ProbeContext& context, const Sampler::Report& report)
    : report_(report),
      gpu_(
          "GPU",
          [&context](const SamplerState& state) {
            return std::make_unique<GpuProbe>(context, state);
          },
          context.clock, report),
      cpu_(
          "CPU",
          [&context](const SamplerState& state) {
            return std::make_unique<CpuProbe>(context, state);
          },
          context.clock, report) {}

void Samplers::read_at_start() {
  const bool is_first = std::exchange(is_first_trial_, false);
  gpu_.request(Occasion::start);
  gpu_.await(is_first ? kStartPatience : kPatience);
  if (is_first && gpu_.refusal()) throw Error("{}", *gpu_.refusal());
  // The CPU's counters are the finer ones, so they are read last.
  cpu_.state().gpus_are_sampled = gpu_.is_sampling();
  cpu_.request(Occasion::start);
  cpu_.await(kPatience);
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
  cpu_.await(kPatience);
  gpu_.await(kPatience);
}

bool Samplers::witnessed(int signal) {
  // Slurm and systemd signal a job's processes one after another.
  sleep_for(Seconds(0.05));
  cpu_.request(Occasion::mark);
  cpu_.await(kPatience);
  return boot_time() - Seconds(cpu_.state().signalled_at.at(signal).exchange(0)) < kPatience;
}

void Samplers::check() {
  gpu_.check();
  cpu_.check();
  cpu_.state().gpus_are_sampled = gpu_.is_sampling();
}

bool Samplers::collect(const Exit& exit) {
  return gpu_.collect(exit) || cpu_.collect(exit);
}

std::vector<int> Samplers::pids() const {
  std::vector<int> all = gpu_.pids();
  for (const int pid : cpu_.pids()) all.push_back(pid);
  return all;
}

int Samplers::write_error() {
  return std::max<int>(gpu_.state().write_error, cpu_.state().write_error);
}

Seconds Samplers::stop() {
  if (gpu_.refusal()) {
    report_({"gpu_unmeasured", strf("GPU energy is missing from the total: {}.", *gpu_.refusal())});
  }
  gpu_.ask_to_stop();
  cpu_.ask_to_stop();
  gpu_.stop();
  cpu_.stop();
  return gpu_.cpu_time() + cpu_.cpu_time();
}

}  // namespace wattmark
