#include "fleet/fleet.hpp"

#include <random>

#include "cli/outliers.hpp"
#include "support/made_up.hpp"
#include "support/sandbox.hpp"

namespace wattmark::test {
namespace {

Summary node(int number, double speed, const std::string& cpu = "A") {
  Summary run =
      made_up({{"flops", {speed}, "FLOP/s", Better::higher}, {"wall_time", {60}}}, "gpu-gemm");
  run.host = {.name = strf("node{}", number), .cpu_model = cpu, .driver = "580.1"};
  return run;
}

void add_gpu(Summary& run, double speed, std::vector<Figures> more = {}) {
  more.push_back({"flops", {speed}, "FLOP/s", Better::higher});
  run.gpus.push_back(
      {{.index = static_cast<int>(run.gpus.size()), .name = "H100", .power_limit = Watts(700)},
       made_up(more).results});
}

Summary link(int from, int to, double bitrate) {
  Summary run = made_up({{"bitrate", {bitrate}, "bit/s", Better::higher}}, "network");
  run.host.name = strf("node{}", from);
  run.parameters = {{"peer", strf("node{}", to)}};
  if (bitrate == 0) run.status = Status::failed;
  return run;
}

/// A plain command on each node, with these figures.
std::vector<Summary> jobs(const std::vector<std::vector<double>>& trials,
                          Figures figures = {"wall_time"}) {
  std::vector<Summary> runs;
  for (const std::vector<double>& values : trials) {
    figures.values = values;
    Summary& run = runs.emplace_back(made_up({figures}));
    run.host.name = strf("node{}", runs.size());
    if (values.size() > 1) run.results.metrics[0].second.interval = {-100, 100};
  }
  return runs;
}

FleetFindings judged(const std::vector<Summary>& runs, const Roster& roster = {}) {
  Fleet fleet(roster);
  for (const Summary& run : runs) fleet.add(run);
  return fleet.judge(0.05);
}

/// Of 500 fleets, those in which node 0 is named, and those in which another is.
std::pair<int, int> verdicts(int count, double noise, double loss) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal(1, noise);
  std::pair<int, int> tally;
  for (int trial = 0; trial < 500; ++trial) {
    std::vector<Summary> runs;
    runs.reserve(count);
    // The slow one's loss is as measured.
    for (int i = 0; i < count; ++i)
      runs.push_back(node(i, i == 0 && loss > 0 ? 1 - loss : normal(random)));
    const std::vector<Outlier> found = judged(runs).outliers;
    const bool is_found = loss > 0 && !found.empty() && found[0].host == "node0";
    tally.first += is_found ? 1 : 0;
    tally.second += found.size() > (is_found ? 1U : 0U) ? 1 : 0;
  }
  return tally;
}

TEST(Fleet, OneIn64ThatIsSevenPercentSlowIsFoundAndNoOtherAccused) {
  EXPECT_EQ(verdicts(64, 0.01, 0.07), std::pair(500, 0));
}

TEST(Fleet, AWideSpreadSeldomAccusesAnyone) {
  for (const int count : {4, 5, 8, 64}) EXPECT_LE(verdicts(count, 0.08, 0).second, 25) << count;
  EXPECT_THAT(
      fleet_text(judged({node(1, 100), node(2, 120), node(3, 80), node(4, 100)})),
      HasSubstr("node3 is 20% slow on flops, but its peers or its trials vary too much to tell"));
}

TEST(Fleet, ThreeAreTooFewAndUnlikeNodesAreNoPeers) {
  const FleetFindings few = judged({node(1, 100), node(2, 100), node(3, 50)});
  EXPECT_EQ(few.verdict, FleetVerdict::too_few);
  EXPECT_THAT(fleet_text(few), HasSubstr("too few to tell"));
  const FleetFindings mixed =
      judged({node(1, 100), node(2, 100), node(3, 101), node(4, 100), node(5, 50, "B")});
  EXPECT_EQ(mixed.verdict, FleetVerdict::fine);
  EXPECT_THAT(fleet_text(mixed), ::testing::AllOf(HasSubstr("too few to tell for node5"),
                                                  HasSubstr("CPU is B on node5, and A on most")));
}

TEST(Fleet, EachSlowGpuIsNamedWithItsCause) {
  std::vector<Summary> runs;
  for (int i = 0; i < 8; ++i) {
    Summary& run = runs.emplace_back(node(i, i == 1 ? 700 : 800));
    if (i == 4) run.host.driver = "570.2";
    for (int gpu = 0; gpu < 8; ++gpu) {
      const bool is_bad = gpu == 3 && i >= 1 && i <= 5;
      add_gpu(run, is_bad ? 91 : 100 + (gpu - 4) * 0.1,
              {{"gpu_throttled_heat_time", {is_bad && i == 1 ? 30.0 : 0}},
               {"gpu_temperature_max", {88}},
               {"gpu_pcie_width_max", {is_bad && i == 2 ? 4.0 : 16}}});
      if (is_bad && i == 3) run.gpus.back().facts.power_limit = Watts(500);
    }
  }
  const FleetFindings found = judged(runs);
  std::vector<std::string> causes;
  for (const Outlier& each : found.outliers)
    causes.push_back(strf("{}/{}: {}", each.host, each.gpu.value_or(-1), each.cause));
  EXPECT_THAT(
      causes,
      ElementsAre("node1/3: it overheats: slowed by heat for 50% of the time, at up to 88 C",
                  "node2/3: its PCIe link is x4, not x16",
                  "node3/3: its power limit is 500 W, not 700 W",
                  "node4/3: its driver is 570.2, not 580.1", "node5/3: "));
  EXPECT_THAT(fleet_text(found), HasSubstr("node1's GPU 3 is 9.0% slow on gpu-gemm"));
}

TEST(Fleet, OneGpuInEightThatIsFiveAndAHalfPercentSlowIsFound) {
  Summary run = node(1, 800);
  for (const double speed : {100.4, 99.5, 94.5, 100.0, 100.8, 99.9, 100.2, 100.0})
    add_gpu(run, speed);
  const FleetFindings found = judged({run});
  ASSERT_EQ(found.outliers.size(), 1U);
  EXPECT_EQ(found.outliers[0].gpu, 2);
  EXPECT_DOUBLE_EQ(found.outliers[0].ratio, 0.945);
}

TEST(Fleet, ANodeIsBlamedForMostOfItsLinksAndNotForOne) {
  for (const int count : {4, 5, 12}) {
    for (const double bad : {0.0, 25.0}) {
      std::vector<Summary> runs;
      std::vector<Summary> lone;
      for (int i = 0; i < count * count; ++i) {
        const int from = i / count;
        const int to = i % count;
        if (from == to) continue;
        runs.push_back(link(from, to, from == 2 || to == 2 ? bad : 100 + i % 3));
        lone.push_back(link(from, to, from == 2 && to == 0 ? bad : 100 + i % 3));
      }
      const FleetFindings found = judged(runs);
      ASSERT_EQ(found.outliers.size(), 1U) << count;
      EXPECT_EQ(found.outliers[0].host, "node2");
      EXPECT_NEAR(found.outliers[0].ratio, bad / 100, 0.01);
      EXPECT_EQ(found.slow_links.size() + found.missing.size(), 0U);
      const FleetFindings one = judged(lone);
      EXPECT_THAT(one.outliers, IsEmpty());
      EXPECT_EQ(bad > 0 ? one.slow_links.size() : one.missing.size(), 1U);
    }
  }
}

TEST(Fleet, OneNodesLinksAloneAreTooFew) {
  EXPECT_EQ(judged({link(1, 2, 9), link(1, 3, 9), link(1, 4, 9), link(1, 5, 9)}).verdict,
            FleetVerdict::too_few);
}

TEST(Fleet, AnErraticNodeIsNamedIfItsBestTrialIsSlow) {
  const FleetFindings found = judged(jobs({{3}, {3}, {6, 9, 15}, {3}, {3}}));
  ASSERT_EQ(found.outliers.size(), 1U);
  EXPECT_EQ(found.outliers[0].host, "node3");
}

TEST(Fleet, AWideGapWithNoCulpritIsNotFine) {
  for (const auto& [runs, behind] :
       {std::pair(jobs({{3}, {3}, {2.9, 9, 15}, {3}, {3}}), "node3"),
        std::pair(jobs({{3}, {3}, {6}, {6}}), "node3, node4"),
        std::pair(jobs({{3}, {3}, {6}, {6}, {6}}), "node3, node4, node5")}) {
    EXPECT_EQ(judged(runs).verdict, FleetVerdict::unclear) << behind;
    EXPECT_THAT(fleet_text(judged(runs)), HasSubstr(strf("far ahead of {} on wall_time", behind)));
  }
  EXPECT_EQ(judged(jobs({{0.01}, {0.01}, {0.05}, {0.05}})).verdict, FleetVerdict::fine);
  EXPECT_EQ(judged(jobs({{3}, {6}, {6}, {6}, {6}})).verdict, FleetVerdict::fine);
}

TEST(Fleet, ARateOfNothingIsSlowAndIsInTheTable) {
  const Figures rate{"tps", {}, "1/s", Better::higher};
  const FleetFindings found = judged(jobs({{100}, {100}, {0}, {100}, {100}}, rate));
  ASSERT_EQ(found.outliers.size(), 1U);
  EXPECT_THAT(fleet_text(found),
              ::testing::AllOf(HasSubstr("node3 runs at 0"), HasSubstr("-100.0%")));
  EXPECT_EQ(judged(jobs({{0}, {0}, {0}, {0}}, rate)).verdict, FleetVerdict::too_few);
}

TEST(Fleet, FaultsAreNamedWhateverTheSpeed) {
  std::vector<Summary> runs = jobs({{3}, {3}, {3}, {3}, {3}, {3}});
  for (Summary& run : runs) {
    for (int gpu = &run == runs.data() ? 1 : 0; gpu < 4; ++gpu)
      add_gpu(run, 100, {{"gpu_pcie_width_max", {&run == &runs[4] && gpu == 0 ? 4.0 : 16}}});
  }
  runs[1].warnings = {{code::kSensorHung, "It hung."}};
  runs[2].gpus[1].facts.repairs = "failed";
  runs[3].warnings = {{code::kMetricMissing, "There is no tps."}};
  const std::string text = fleet_text(judged(runs));
  for (const char* words : {"look at: node1, node2, node3, node4 (4 of 6",
                            "node1: It shows 3 GPUs, and most like nodes show 4",
                            "node2 (job): It hung.", "node3: GPU 1 has failed memory repairs",
                            "node4 (job): There is no tps.", "PCIe width is x16 / x4 on node5"})
    EXPECT_THAT(text, HasSubstr(words));
}

TEST(Fleet, WhatEveryNodeSkippedIsMissingOnlyIfItWasAskedFor) {
  std::vector<Summary> runs{node(1, 100), node(2, 100)};
  for (Summary& run : runs)
    run.status = Status::skipped, run.warnings = {{code::kSkipped, "Skipped: no GPU."}};
  Roster roster{.nodes = {"node1", "node2"}, .benchmarks = {"gpu-gemm"}};
  EXPECT_THAT(judged(runs, roster).missing, IsEmpty());
  roster.operands = {"gpu-gemm"};
  EXPECT_EQ(judged(runs, roster).missing.size(), 2U);
}

TEST(Fleet, WhatMostHaveAndOneLacksIsMissing) {
  std::vector<Summary> runs{node(1, 100), node(2, 100), node(3, 100), node(4, 100)};
  runs[2].status = Status::timeout;
  runs[3].name = "other";
  EXPECT_THAT(fleet_text(judged(runs)),
              ::testing::AllOf(HasSubstr("node3 (gpu-gemm): it timed out"),
                               HasSubstr("node4 (gpu-gemm): it was not run")));
}

}  // namespace
}  // namespace wattmark::test
