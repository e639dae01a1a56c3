// Made-up journals, with energies worked out by hand. A card draws 60 W when it is idle.

#include <cmath>

#include "formats/pattern.hpp"
#include "present/summary_text.hpp"
#include "support/made_up_job.hpp"
#include "support/sandbox.hpp"

namespace wattmark::test {
namespace {

using Use = std::function<double(double)>;

Use steady(double percent) {
  return [=](double) { return percent; };
}
Use bursts(double on, double off) {
  return [=](double time) { return std::fmod(time, on + off) < on ? 100 : 0; };
}
Use only_between(double from, double to) {
  return [=](double time) { return time >= from && time < to ? 95 : 0; };
}

std::vector<std::string> advised(const MadeUpJob& job) {
  return transformed(job.summary().advice, &Advice::code);
}

Advice only_advice(const MadeUpJob& job, std::string_view code) {
  const std::vector<Advice> all = job.summary().advice;
  EXPECT_THAT(transformed(all, &Advice::code), ElementsAre(code));
  return all.at(0);
}

void expect_joules(const Advice& advice, double joules) {
  EXPECT_NEAR(advice.energy.value_or(Joules(0)).value, joules, joules * 0.02) << advice.fact;
}

MadeUpJob under_slurm(MadeUpJob job, const SlurmJob& request) {
  job.header.provenance.slurm = request;
  return job;
}

TEST(Advice, NamesIdleCardsWithTheirEnergyAndTheRequestToMake) {
  const MadeUpJob job{.seconds = 7200, .gpus = {{}, {steady(0)}, {steady(0)}, {steady(0)}}};
  const Advice advice = only_advice(under_slurm(job, {"1"}), "gpu_idle");
  expect_joules(advice, 3 * 60 * 7200);
  // Of 3 x 60 W, 345 W and two CPUs at 3.5 W.
  EXPECT_EQ(advice.fact,
            "GPUs 1-3 were never used in 2 h 0 min, and drew 0.360 kWh (34% of the total).");
  EXPECT_EQ(advice.remedy, "Ask for one GPU (#SBATCH --gpus=1), or start one process for each.");
  EXPECT_THAT(only_advice(job, "gpu_idle").remedy, Not(HasSubstr("SBATCH")));
}

TEST(Advice, AJobThatUsesNoCardIsToldOnlyThat) {
  const Advice advice = only_advice({.gpus = {{steady(0), 0}, {steady(0), 0}}}, "gpu_idle");
  EXPECT_THAT(advice.remedy, HasSubstr("check that it finds one"));
}

TEST(Advice, OpeningACardIsNotUsingIt) {
  const Use blip = [](double time) { return time == 4 ? 3 : 0; };
  EXPECT_THAT(only_advice({.gpus = {{}, {blip}}}, "gpu_idle").fact,
              HasSubstr("GPU 1 was all but unused"));
}

TEST(Advice, PricesALongStartAndALongTail) {
  expect_joules(only_advice({.gpus = {{only_between(300, 601)}}}, "slow_start"), 60 * 300);
  const Advice tail = only_advice({.gpus = {{only_between(0, 400)}}}, "slow_start");
  expect_joules(tail, 60 * 200);
  EXPECT_THAT(tail.message(), HasSubstr("the last 3 min"));
  expect_joules(
      only_advice({.gpus = {{only_between(150, 400)}, {only_between(150, 400)}}}, "slow_start"),
      2 * 60 * 350);
  expect_joules(
      only_advice({.seconds = 100, .trials = 3, .gpus = {{only_between(50, 100)}}}, "slow_start"),
      3 * 60 * 49.5);
}

TEST(Advice, CopyingAModelToTheCardDoesNotHideASlowStart) {
  const Use use = [](double time) { return time == 5 ? 40 : only_between(300, 601)(time); };
  expect_joules(only_advice({.gpus = {{use}}}, "slow_start"), 60 * 300);
}

TEST(Advice, AJobThatIsStillGoingHasNoTail) {
  EXPECT_THAT(advised({.gpus = {{only_between(0, 300)}}, .ending = std::nullopt}), IsEmpty());
}

TEST(Advice, SaysWhatAStarvedGpuWaitsFor) {
  MadeUpJob job{.gpus = {{bursts(2, 4)}}, .cpus = 1};
  Advice advice = only_advice(job, "gpu_starved");
  expect_joules(advice, 60 * 400);
  EXPECT_THAT(advice.message(), AllOf(HasSubstr("1.0 of its 16 CPUs"), HasSubstr("num_workers")));

  job.cpus = 4;
  job.threads_waiting = 6;
  advice = only_advice(under_slurm(job, {.job = "1", .cpus = 4}), "gpu_starved");
  EXPECT_THAT(advice.remedy, HasSubstr("#SBATCH --cpus-per-task=10"));

  job.threads_waiting = 0;
  job.cpus = 0.05;
  EXPECT_THAT(only_advice(job, "gpu_starved").fact, HasSubstr("something else"));

  job.blocked_share = 0.6;
  job.bytes_read = 80e6;
  advice = only_advice(job, "io_bound");
  expect_joules(advice, 60 * 400);
  EXPECT_THAT(advice.fact, HasSubstr("blocked on I/O for 60% of the time and read 80.0 MB/s"));

  job.blocked_share = 0;
  job.bytes_written = 200e6;
  EXPECT_THAT(only_advice(job, "io_bound").remedy, HasSubstr("checkpoints"));
}

TEST(Advice, BlamesNeitherCpuNorDiskWhenSrunsTasksAreOutOfSight) {
  const MadeUpJob job{.gpus = {{bursts(2, 4)}}, .cpus = 0, .ending = TrialEnded{.used_srun = true}};
  const SlurmJob request{.job = "1", .cpus = 32, .memory = Bytes(1e11)};
  EXPECT_THAT(only_advice(under_slurm(job, request), "gpu_starved").fact, Not(HasSubstr("CPU")));
}

TEST(Advice, GivesOnlyABoundForACardThatWasNeverSeenIdle) {
  EXPECT_THAT(only_advice({.gpus = {{steady(30)}}}, "gpu_starved").fact, HasSubstr("drew up to "));
}

TEST(Advice, PricesImbalanceAndCountsNoWaitTwice) {
  expect_joules(
      only_advice({.gpus = {{steady(100)}, {bursts(2, 4)}, {bursts(2, 4)}}}, "gpu_imbalance"),
      2 * 60 * 400);
  const std::vector<Advice> both =
      MadeUpJob{.gpus = {{bursts(5, 5)}, {bursts(1, 9)}}}.summary().advice;
  ASSERT_THAT(transformed(both, &Advice::code), ElementsAre("gpu_starved", "gpu_imbalance"));
  EXPECT_NEAR((both[0].energy.value() + both[1].energy.value()).value, 60 * (300 + 540), 500);
}

TEST(Advice, NoticesSpareMemoryAndUnusedTensorCoresAndPricesNeither) {
  const Advice memory = only_advice({.gpus = {{.memory_gib = 6}}}, "gpu_memory_spare");
  EXPECT_EQ(memory.fact, "GPU 0 held at most 6.00 GiB of 80.0 GiB of memory.");
  EXPECT_FALSE(memory.energy);
  EXPECT_FALSE(only_advice({.gpus = {{.tensor = 0, .fp32 = 60}}}, "tensor_cores_unused").energy);
  EXPECT_THAT(advised({.gpus = {{.tensor = 0, .fp32 = 5, .fp64 = 70}}}), IsEmpty());
}

TEST(Advice, GivesTheSbatchLineForWhatWasAskedForAndNotUsed) {
  const auto remedy = [](const SlurmJob& request, std::string_view code) {
    return only_advice(under_slurm({}, request), code).remedy;
  };
  EXPECT_THAT(remedy({.job = "1", .cpus = 16}, "cpus_unused"),
              HasSubstr("#SBATCH --cpus-per-task=2)"));
  EXPECT_THAT(remedy({.job = "1", .cpus = 16, .tasks = 16}, "cpus_unused"),
              HasSubstr("#SBATCH --ntasks=2)"));
  EXPECT_THAT(remedy({.job = "1", .memory = Bytes(1e11)}, "request_too_large"),
              HasSubstr("#SBATCH --mem=15G)"));
  EXPECT_THAT(remedy({.job = "1", .time_limit = Seconds(86400), .unix_start = Seconds(-3000)},
                     "request_too_large"),
              HasSubstr("#SBATCH --time=1:15:00)"));
}

TEST(Advice, GivesNoSbatchLineThatWouldBreakTheJob) {
  const auto remedy = [](const MadeUpJob& job, const SlurmJob& request) {
    return under_slurm(job, request).summary().advice.at(0).remedy;
  };
  EXPECT_THAT(remedy({}, {.job = "1", .memory_per_cpu = Bytes(1e9), .cpus = 16}),
              HasSubstr("--cpus-per-task=2 --mem-per-cpu=8G)"));
  const MadeUpJob one_idle{.gpus = {{}, {steady(0)}}};
  EXPECT_THAT(remedy(one_idle, {.job = "1", .step_tasks = 4, .gpus_per_task = 2}),
              HasSubstr("--gpus-per-task=1)"));
  EXPECT_THAT(remedy(one_idle, {.job = "1", .nodes = 2}), HasSubstr("--gpus-per-node=1)"));
  // The machine has 64 CPUs.
  EXPECT_THAT(remedy({.gpus = {{bursts(2, 4)}}, .cpus = 48}, {.job = "1", .cpus = 48}),
              HasSubstr("--cpus-per-task=64)"));
  EXPECT_THAT(remedy({.gpus = {{bursts(2, 4)}}, .cpus = 64}, {.job = "1", .cpus = 64}),
              HasSubstr("has no more"));
}

TEST(Advice, IsSilentWithoutItsEvidence) {
  const MadeUpJob idle{.gpus = {{steady(0)}}};
  MadeUpJob job = idle;
  job.seconds = 29;
  EXPECT_THAT(advised(job), IsEmpty());
  job = idle;
  job.header.plan.benchmark = "cpu";
  EXPECT_THAT(advised(job), IsEmpty());
  EXPECT_THAT(advised({.gpus = {{.use = steady(0), .reports_use = false}}}), IsEmpty());
  // The other card may have been at work meanwhile.
  EXPECT_THAT(advised({.gpus = {{only_between(400, 601)}, {.reports_use = false}}}), IsEmpty());
  for (const Event& event : {Event{Seconds(9), GpuLost{0}}, {Seconds(9), OtherProcessSeen{0, 7}}})
    EXPECT_THAT(advised({.gpus = {{bursts(2, 4)}}, .events = {event}}), IsEmpty());
  EXPECT_THAT(advised(under_slurm({.ending = TrialEnded{Status::failed}},
                                  {.job = "1", .cpus = 16, .memory = Bytes(1e11)})),
              IsEmpty());
}

TEST(Advice, TheSummaryShowsTheThreeWithMostAtStake) {
  const Use late_and_starved = [](double time) { return time < 200 ? 0 : bursts(2, 4)(time); };
  const Summary run = MadeUpJob{.gpus = {{late_and_starved, 5, 0}, {steady(0)}}}.summary();
  EXPECT_THAT(transformed(run.advice, &Advice::code),
              ElementsAre("gpu_idle", "gpu_starved", "slow_start", "tensor_cores_unused",
                          "gpu_memory_spare"));
  const std::string text = summary_text(run, {});
  EXPECT_THAT(text, AllOf(HasSubstr(run.advice[2].fact), HasSubstr("2 more"),
                          Not(HasSubstr("tensor cores"))));
  EXPECT_THAT(details_text(run, {}), HasSubstr("tensor cores"));
  EXPECT_THAT(run.warnings, IsEmpty());
}

TEST(Advice, ADayLongRunIsPricedAsWellAsAShortOne) {
  expect_joules(
      only_advice({.seconds = 86400, .gpus = {{only_between(7000, 86401)}}}, "slow_start"),
      60 * 7000);
}

TEST(Advice, EachCodeHasARowInTheManual) {
  const std::string page = read_file(Path(source_folder()) / "docs/advice.md", 1 << 20);
  EXPECT_THAT(transformed(Pattern(R"(^\| `(\w+)` \|)").all(page),
                          [](const Match& row) { return row.text(); }),
              ::testing::UnorderedElementsAreArray(advice_code::kAll));
}

using AdviceOnLogs = Sandbox;

TEST_F(AdviceOnLogs, ARealAndMostlyIdleRunIsToldSo) {
  if (shared_data().empty()) GTEST_SKIP() << "the recordings are not at hand";
  const Result log =
      show(strf("{}/gpu/nvidia-smi/training-noheader-units.csv --columns "
                "timestamp,utilization.gpu,utilization.memory,memory.used,memory.free,"
                "temperature.gpu,power.draw",
                shared_data().string()));
  EXPECT_THAT(log.codes("advice"), ElementsAre("gpu_starved", "slow_start"));
  // Its 1,811 rows with no use at all, of 1,923, hold 136.1 kJ of the 159.2.
  EXPECT_NEAR(log.number("/advice/0/energy") + log.number("/advice/1/energy"), 136100, 13610);
  EXPECT_THAT(log.text("/advice/0/message"), Not(HasSubstr("It waited for")));
}

}  // namespace
}  // namespace wattmark::test
