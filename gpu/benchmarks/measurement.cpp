#include "benchmarks/measurement.hpp"

#include <thread>

#include "os/clock.hpp"
#include "os/environment.hpp"
#include "os/mailbox.hpp"

namespace wattmark::gpu {
namespace {

/// Long enough that the wait between two batches is nothing beside them.
constexpr Seconds kBatch{0.1};
constexpr double kLargestBatch = 2000;

struct Progress {
  std::unique_ptr<Task> task;
  unsigned batch = 1;
  double runs = 0;
  Seconds time;
};

Seconds time_batch(Device& device, Progress& progress) {
  return device.time([&] {
    for (unsigned i = 0; i < progress.batch; ++i) progress.task->queue();
  });
}

/// The first launch compiles, and the next ones bring the clocks up and show how long one takes.
void warm_up(Device& device, Progress& progress, Seconds length) {
  time_batch(device, progress);
  const Seconds end = boot_time() + std::min(length / 4, Seconds(0.5));
  while (boot_time() < end) {
    const Seconds each = std::max(time_batch(device, progress), Seconds(1e-6)) / progress.batch;
    progress.batch =
        static_cast<unsigned>(std::clamp(std::min(kBatch, length / 4) / each, 1.0, kLargestBatch));
  }
  progress.task->poison();
  device.time([] {});
}

}  // namespace

void mark(const std::string& phase) {
  if (const std::optional<std::string> address = environment_variable(kMarkAddress))
    post(*address, phase);
}

void measure(std::span<Member> members, const std::string& phase, const Kind& rate, Seconds length,
             const Prepare& prepare) {
  std::vector<Progress> all(members.size());
  const auto together = [&](bool needs_task, auto step) {
    std::vector<std::jthread> threads;
    for (size_t i = 0; i < members.size(); ++i) {
      if (!members[i].failure.empty() || (needs_task && !all[i].task)) continue;
      threads.emplace_back([&, &member = members[i], &progress = all[i]] {
        try {
          step(member, progress);
        } catch (const Unsupported& reason) {
          member.skip(rate, reason.what());
          progress.task.reset();
        } catch (const std::exception& error) {
          member.failure = strf("in {}, {}", phase, error.what());
          progress.task.reset();
        }
      });
    }
  };
  together(false, [&](Member& member, Progress& progress) {
    progress.task = prepare(*member.device);
    warm_up(*member.device, progress, length);
  });
  if (std::none_of(all.begin(), all.end(),
                   [](const Progress& each) { return each.task != nullptr; }))
    return;
  mark(phase);
  const Seconds end = boot_time() + length;
  together(true, [&](Member& member, Progress& progress) {
    do {
      progress.time += time_batch(*member.device, progress);
      progress.runs += progress.batch;
      // Very little work may fall between two ticks of the timer.
    } while (boot_time() < end || (progress.time <= Seconds(0) && progress.runs < kLargestBatch));
  });
  mark("other");
  together(true, [&](Member& member, Progress& progress) {
    if (progress.time <= Seconds(0)) throw Error("the device's timer stood still");
    progress.task->conclude(progress.runs / progress.time.value, member);
    progress.task.reset();
  });
}

void launch_over(Program& program, const char* kernel, size_t count,
                 const std::vector<Argument>& arguments, unsigned group) {
  program.launch(kernel, {ceiling(count, group), 1}, {group, 1}, arguments);
}

}  // namespace wattmark::gpu
