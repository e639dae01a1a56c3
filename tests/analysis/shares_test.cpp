// Jobs that share a simulated machine, each with a journal of its own.

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <numeric>
#include <random>

#include "analysis/set_totals.hpp"
#include "diagnose/summarise.hpp"
#include "sets/groups.hpp"

namespace wattmark {
namespace {

constexpr int kSharedCpus = 16;

/// Time goes in whole seconds.
struct SharingJob {
  int begin = 0;
  std::vector<double> busy_cpus;  ///< In each of its seconds.
  int proc_period = 1;
  std::optional<int> reserved;

  int end() const { return begin + static_cast<int>(busy_cpus.size()); }
  double cpu_time_until(int time) const {
    return std::accumulate(busy_cpus.begin(),
                           busy_cpus.begin() + std::clamp(time, begin, end()) - begin, 0.0);
  }
};

struct SharedMachine {
  std::vector<SharingJob> jobs;
  /// The package's power in one second, with so many CPUs busy. DRAM draws a tenth as much again.
  std::function<double(int, double)> watts = [](int, double busy) { return 40 + 10 * busy; };
  std::vector<GpuFacts> gpus;
  double gpu_watts = 300;
  std::function<double(int)> gpu_watts_at = [this](int) { return gpu_watts; };
  double node_watts = 0;
  double node_window = 1;
  Costing costing;
  bool are_job_records = false;

  double busy_until(int time) const {
    double all = 0;
    for (const SharingJob& job : jobs) all += job.cpu_time_until(time);
    return all;
  }
  double package_until(int time) const {
    double joules = 0;
    for (int i = 0; i < time; ++i) joules += watts(i, busy_until(i + 1) - busy_until(i));
    return joules;
  }

  void read_at(int time, const SharingJob& job, JournalSink& sink) const {
    const Seconds now(time - job.begin);
    const auto add = [&](std::string_view sampler, int device,
                         std::initializer_list<std::pair<Channel, double>> values) {
      Reading reading(now, device);
      for (const auto& [channel, value] : values) reading.set(channel, value);
      sink.add_reading(sampler, reading);
    };
    add(kCpuSampler, 0, {{Channel::energy, package_until(time)}});
    add(kCpuSampler, 1, {{Channel::energy, package_until(time) / 10}});
    add(kCpuSampler, 2, {{Channel::energy, package_until(time) * 1.3}});
    for (const GpuFacts& gpu : gpus)
      add(kGpuSampler, gpu.index, {{Channel::power, gpu_watts_at(time)}});
    if (node_watts > 0)
      add(kNodeSampler, 0, {{Channel::power, node_watts}, {Channel::power_window, node_window}});
    if (time == job.begin || time == job.end()) {
      add(kCpuSampler, Reading::kHost, {{Channel::host_busy, busy_until(time)}});
    } else if ((time - job.begin) % job.proc_period == 0) {
      add(kCpuSampler, Reading::kHost,
          {{Channel::host_busy, busy_until(time)},
           {Channel::workload_cpu, job.cpu_time_until(time)}});
    }
  }

  void replay(const SharingJob& job, JournalSink& sink) const {
    sink.add_event({Seconds(0), GpusFound{.gpus = gpus}});
    sink.add_event({Seconds(0), DevicesFound{{{.id = "package-0"},
                                              {DeviceKind::dram, "package-0/dram"},
                                              {DeviceKind::platform, "psys"}}}});
    if (node_watts > 0) {
      sink.add_event({Seconds(0), DevicesFound{.devices = {{DeviceKind::node, "node", "ACPI", "",
                                                            std::nullopt, kMostForNode}},
                                               .sampler = std::string(kNodeSampler)}});
    }
    sink.add_event({Seconds(0), TrialStarted{}});
    const Seconds length(job.end() - job.begin);
    for (int time = job.begin; time <= job.end(); ++time) {
      if (time == job.end())
        sink.add_event({length, TrialEnded{.cpu_time = Seconds(job.cpu_time_until(time))}});
      read_at(time, job, sink);
    }
    sink.add_event({length, RunEnded{}});
  }

  Summary summary(size_t position) const {
    const SharingJob& job = jobs[position];
    RunHeader header{.plan = {.name = std::to_string(position),
                              .carbon = {.source = "fixed", .intensity = GramsPerKwh(360)},
                              .costing = costing,
                              .is_job_record = are_job_records},
                     .host = {.cpu_count = kSharedCpus, .boot_id = "one"},
                     .boot_anchor = Seconds(job.begin)};
    if (job.reserved) header.provenance.slurm = {.job = header.plan.name, .cpus = job.reserved};
    RunAccumulator recorded(header);
    replay(job, recorded);
    Summary run = summarise(recorded, false);
    run.path = run.name;
    return run;
  }

  SetSummary set(int* replays = nullptr) const {
    std::vector<Summary> runs(jobs.size());
    for (size_t i = 0; i < jobs.size(); ++i) runs[i] = summary(i);
    return summarise_set(std::move(runs), [&](const Summary& run, JournalSink& sink) {
      if (replays != nullptr) ++*replays;
      replay(jobs.at(std::stoul(run.path)), sink);
      return Seconds(1);
    });
  }

  /// Of a counter, in the seconds in which some job ran.
  double while_any_ran(const std::function<double(int)>& counter) const {
    double all = 0;
    for (int i = 0; i < 100; ++i) {
      if (std::ranges::any_of(jobs,
                              [&](const auto& job) { return job.begin <= i && i < job.end(); }))
        all += counter(i + 1) - counter(i);
    }
    return all;
  }
  double cpu_energy() const {
    return while_any_ran([&](int time) { return package_until(time) * 1.1; });
  }
};

/// Up to four jobs of four CPUs each, whose loads jump about.
std::vector<SharingJob> any_sharing_jobs(int longest_proc_period) {
  std::vector<SharingJob> jobs(*rc::gen::inRange<size_t>(1, 5));
  std::mt19937 random(*rc::gen::arbitrary<unsigned>());
  const bool are_reserved = random() % 2 == 0;
  for (SharingJob& job : jobs) {
    job.begin = static_cast<int>(random() % 12);
    job.proc_period = 1 + static_cast<int>(random() % longest_proc_period);
    job.busy_cpus.resize(1 + random() % 16);
    for (double& busy : job.busy_cpus) busy = std::array{0.0, 0.3, 4.0, 4.0}.at(random() % 4);
    if (are_reserved) job.reserved = 4;
  }
  return jobs;
}

double sum_over_runs(const SetSummary& set, const MetricKind& kind) {
  double sum = 0;
  for (const Summary& run : set.runs) sum += run.results.value_or_zero(kind);
  return sum;
}

TEST(Shares, FollowTheStatedRule) {
  // For 10 s, 2 and 6 of the 16 CPUs are busy. The package draws 120 W, and DRAM 12 W.
  SharedMachine machine{{{0, std::vector(10, 2.0), 5}, {0, std::vector(10, 6.0), 3, 8}}};
  machine.gpus = {{.uuid = "GPU-a"}};
  const Results loose = machine.summary(0).results;
  EXPECT_NEAR(loose["cpu_energy_own"]->value, 1320.0 * 2 / 16, 1e-6);
  EXPECT_NEAR(loose["cpu_energy_others"]->value, 1320.0 * 6 / 16, 1e-6);
  EXPECT_NEAR(loose["cpu_energy_idle"]->value, 1320.0 * 8 / 16, 1e-6);
  EXPECT_NEAR(loose["energy"]->value, 3000 + 1320, 1e-6);
  // With no reservation it gets a quarter of the idle energy, as it has of the busy time.
  EXPECT_NEAR(loose["energy_own"]->value, 3000 + 165 + 660.0 / 4, 1e-6);
  EXPECT_NEAR(machine.summary(1).results["energy_own"]->value, 3000 + 495 + 660.0 / 2, 1e-6);
  for (const char* name : {"cpu_energy_own", "cpu_energy_others", "cpu_energy_idle", "energy_own"})
    EXPECT_EQ(loose[name]->source, Source::estimated) << name;
}

TEST(Shares, AJobIsNotChargedForAnothersBusyTime) {
  SharedMachine machine{{{0, {16, 16, 0, 0}}, {0, {0, 0, 16, 16}}}};
  machine.watts = [](int second, double) { return second < 2 ? 300 : 100; };
  EXPECT_NEAR(machine.summary(0).results["cpu_energy_own"]->value, 660, 1e-3);
  EXPECT_NEAR(machine.summary(1).results["cpu_energy_own"]->value, 220, 1e-3);
}

TEST(Shares, AddUpToTheSensorsFigure) {
  EXPECT_TRUE(rc::check([] {
    const SharedMachine machine{any_sharing_jobs(7)};
    const SharingJob& job = machine.jobs[0];
    const Results results = machine.summary(0).results;
    double sum = 0;
    for (const char* name : {"cpu_energy_own", "cpu_energy_others", "cpu_energy_idle"}) {
      RC_ASSERT(results[name]->value >= 0);
      sum += results[name]->value;
    }
    const double drawn =
        1.1 * (machine.package_until(job.end()) - machine.package_until(job.begin));
    RC_ASSERT(std::abs(sum - drawn) < 1e-6);
    RC_ASSERT(results["energy_own"]->value >= results["cpu_energy_own"]->value);
    RC_ASSERT(results["energy_own"]->value <= drawn + 1e-6);
  }));
}

TEST(Shares, OfJobsThatOverlapNeverExceedThePackageWheneverEachLooks) {
  EXPECT_TRUE(rc::check([] {
    SharedMachine machine{any_sharing_jobs(7)};
    const double idle = *rc::gen::inRange(1, 100);
    machine.watts = [=](int, double busy) { return idle + 10 * busy; };
    RC_ASSERT(sum_over_runs(machine.set(), metric::kCpuEnergyOwn) <= machine.cpu_energy() + 1e-3);
  }));
}

TEST(Shares, OfJobsThatLookTogetherNeverExceedThePackageWhateverItDraws) {
  EXPECT_TRUE(rc::check([] {
    SharedMachine machine{any_sharing_jobs(1)};
    const auto watts = *rc::gen::container<std::vector<int>>(100, rc::gen::inRange(1, 400));
    machine.watts = [&](int second, double) { return watts.at(second); };
    RC_ASSERT(sum_over_runs(machine.set(), metric::kEnergyOwn) <= machine.cpu_energy() + 1e-3);
  }));
}

TEST(Shares, NoSensorCountsTwiceWhateverContainsWhat) {
  EXPECT_TRUE(rc::check([] {
    SharedMachine machine{any_sharing_jobs(3)};
    const auto scope = *rc::gen::element(PowerScope::gpu, PowerScope::module, PowerScope::apu);
    const int gpus = *rc::gen::inRange(1, 4);
    const bool have_one_sensor = *rc::gen::arbitrary<bool>();
    for (int i = 0; i < gpus; ++i) {
      machine.gpus.push_back({.index = i,
                              .uuid = strf("GPU-{}", i),
                              .power_scope = scope,
                              .sensor = have_one_sensor ? "board" : ""});
    }
    machine.node_watts = 2000;
    machine.costing.charge = *rc::gen::element(ChargedOn::energy, ChargedOn::own, ChargedOn::node);
    const SetSummary set = machine.set();

    const double seconds = machine.while_any_ran([](int time) { return time; });
    const double of_gpus = 300 * seconds * (have_one_sensor ? 1 : gpus);
    double drawn = of_gpus + machine.cpu_energy();
    if (scope != PowerScope::gpu) drawn = scope == PowerScope::apu ? machine.cpu_energy() : of_gpus;
    const double energy = set.totals["energy"]->value;
    double charged = energy;
    if (machine.costing.charge == ChargedOn::own) {
      RC_ASSERT(energy >= of_gpus - 1e-3);
      RC_ASSERT(energy <= (scope == PowerScope::gpu ? drawn : of_gpus) + 1e-3);
    } else {
      RC_ASSERT(std::abs(energy - drawn) < 1e-3);
      RC_ASSERT(std::abs(set.totals["node_energy"]->value - 2000 * seconds) < 1e-3);
      if (machine.costing.charge == ChargedOn::node) charged = 2000 * seconds;
    }
    RC_ASSERT(std::abs(set.totals["carbon"]->value - charged / 1e4) < 1e-6);
    double by_groups = 0;
    for (const RunGroup& group : group_by(set, "name")) by_groups += group.totals["energy"]->value;
    RC_ASSERT(std::abs(by_groups - energy) < 1e-3);
  }));
}

TEST(Shares, RecordsOfSlurmsJobsAddUpWithoutTheirJournals) {
  SharedMachine machine{{{0, std::vector(10, 2.0), 5, 4}, {0, std::vector(10, 6.0), 3, 8}}};
  machine.costing.charge = ChargedOn::own;
  machine.are_job_records = true;
  machine.node_watts = 500;
  int replays = 0;
  const SetSummary set = machine.set(&replays);
  EXPECT_EQ(replays, 0);
  const std::vector<RunGroup> groups = group_by(set, "job");
  EXPECT_NEAR(groups[0].totals["energy"]->value, 165 + 660.0 / 4, 1e-6);
  EXPECT_NEAR(groups[1].totals["energy"]->value, 495 + 660.0 / 2, 1e-6);
  EXPECT_NEAR(set.totals["cpu_energy"]->value, 330 + 825, 1e-6);
  EXPECT_NEAR(set.totals["carbon"]->value, (330 + 825) / 1e4, 1e-9);
}

TEST(NodeEnergy, AJobThatHoldsLittleOfTheNodeIsWarnedIfItIsChargedForAll) {
  SharedMachine machine{{{0, {1, 1}, 1, 4}, {0, {1, 1}, 1, 16}}};
  machine.node_watts = 500;
  machine.costing.charge = ChargedOn::node;
  const Summary small = machine.summary(0);
  const Summary whole = machine.summary(1);
  EXPECT_NE(find(small.warnings, code::kNodeShared), nullptr);
  EXPECT_EQ(find(whole.warnings, code::kNodeShared), nullptr);
}

std::string node_warning_of(const SharedMachine& machine) {
  const Summary run = machine.summary(0);
  const Diagnostic* warning = find(run.warnings, code::kNodeMeterUnusable);
  EXPECT_EQ(warning != nullptr, run.results["node_energy"] == nullptr);
  return warning != nullptr ? warning->fact : "";
}

TEST(NodeEnergy, IsRefusedIfItIsBelowItsPartsOrStuckOrTooSlow) {
  using ::testing::HasSubstr;
  // The CPUs draw 132 W, and the GPU 300 W.
  SharedMachine machine{{{0, std::vector(20, 8.0)}}};
  machine.gpus = {{.uuid = "GPU-a"}};
  machine.node_watts = 500;
  EXPECT_EQ(node_warning_of(machine), "");
  EXPECT_NEAR(machine.summary(0).results["node_energy_rest"]->value, 68 * 20, 1e-6);
  machine.node_watts = 299;
  EXPECT_THAT(node_warning_of(machine),
              HasSubstr("299 W, which is less than the 300 W of the GPUs"));
  machine.node_watts = 350;
  EXPECT_THAT(node_warning_of(machine), HasSubstr("the 432 W of the GPUs and CPUs"));
  machine.node_watts = 900;
  machine.node_window = 21;
  EXPECT_THAT(node_warning_of(machine), HasSubstr("averages over 21 s"));
  machine.node_window = 1;
  machine.gpu_watts_at = [](int time) { return time < 10 ? 80 : 400; };
  EXPECT_THAT(node_warning_of(machine), HasSubstr("stood still"));
}

}  // namespace
}  // namespace wattmark
