#include "compare/compare.hpp"

#include <gmock/gmock.h>

#include "compare/gate.hpp"
#include "model/error.hpp"
#include "report/decisions.hpp"
#include "support/made_up.hpp"

namespace wattmark::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::vector<double> around(double value) {
  return {value * 0.999, value, value * 1.001};
}

Summary job(double seconds, double joules = 100) {
  return made_up({{"wall_time", around(seconds)}, {"energy", around(joules), "J"}});
}

Summary bench(const std::string& name, double rate, double watts = 10) {
  return made_up({{"rate", around(rate), "1/s", Better::higher},
                  {"wall_time", {10, 10, 10}},
                  {"energy", around(watts * 10), "J"}},
                 name);
}

Summary on(Summary run, const std::string& gpu, int count = 1, const std::string& cpu = "EPYC") {
  run.host.cpu_model = cpu;
  run.gpus.assign(count, {.facts = {.name = gpu}});
  return run;
}

std::vector<Side> sides(std::vector<Summary> base, std::vector<Summary> other) {
  const bool is_set = base.size() > 1;
  return {{"a", std::move(base), {}, is_set}, {"b", std::move(other), {}, is_set}};
}

Comparison compared(const Summary& base, const Summary& other, Basis basis = Basis::reference,
                    bool is_strict = false) {
  return compare(sides({base}, {other}), basis, is_strict);
}

SideResult outcome(const Comparison& comparison, const char* metric) {
  const ComparedMetric* found = find(comparison.benchmarks.at(0).metrics, metric);
  return found != nullptr ? found->sides.at(1) : SideResult{};
}

template <class List>
std::vector<std::string> names_in(const List& list) {
  std::vector<std::string> names;
  names.reserve(list.size());
  for (const auto& each : list) {
    if constexpr (requires { each.code; }) {
      names.push_back(each.code);
    } else {
      names.push_back(each.name);
    }
  }
  return names;
}

TEST(Compare, SaysItInWords) {
  const auto words = [](const Summary& base, const Summary& other) {
    return compared(base, other).benchmarks.at(0).words.at(1);
  };
  EXPECT_EQ(words(job(18), job(10, 65)), "1.8x faster on 35% less energy");
  EXPECT_EQ(words(job(10), job(10.8, 210)), "8.0% slower on 2.1x as much energy");
  EXPECT_EQ(words(job(10), job(10.001)), "no clear difference");
  EXPECT_EQ(words(job(10), job(10, 80)), "no clear difference in speed, on 20% less energy");
  EXPECT_EQ(words(made_up({{"wall_time", {4}}}), made_up({{"wall_time", {2}}})),
            "2.0x faster, going by one trial");
  // In the same ten seconds at 1.5 times the power it does twice the work.
  EXPECT_EQ(words(bench("cpu", 100), bench("cpu", 200, 15)),
            "2.0x faster on 25% less energy per unit of work; measured energy of a whole trial: "
            "1.5x as much");
}

TEST(Compare, NormalisesTrialByTrial) {
  Summary base = on(made_up({{"flops", {10e12, 10e12}, "FLOP/s", Better::higher},
                             {"wall_time", {10, 10}},
                             {"energy", {1000, 1000}, "J"}},
                            "hpl"),
                    "NVIDIA A100-SXM4-40GB", 2);
  Summary other = on(made_up({{"flops", {30e12, 30e12}, "FLOP/s", Better::higher},
                              {"wall_time", {5, 5}},
                              {"energy", {1000, 1000}, "J"}},
                             "hpl"),
                     "NVIDIA H100 80GB HBM3");
  EXPECT_DOUBLE_EQ(outcome(compared(base, other), "flops").ratio.value(), 3);
  EXPECT_DOUBLE_EQ(outcome(compared(base, other, Basis::watt), "flops").value.value(), 30e12 / 200);
  EXPECT_DOUBLE_EQ(outcome(compared(base, other, Basis::watt), "flops").ratio.value(), 1.5);
  EXPECT_DOUBLE_EQ(outcome(compared(base, other, Basis::joule), "flops").ratio.value(), 3);
  EXPECT_DOUBLE_EQ(outcome(compared(base, other, Basis::gpu), "flops").ratio.value(), 6);
  EXPECT_DOUBLE_EQ(outcome(compared(base, other, Basis::gpu), "energy").ratio.value(), 2);
  // The published FP64 peaks are 9.7 and 33.5 TFLOP/s.
  EXPECT_NEAR(outcome(compared(base, other, Basis::peak), "flops").value.value(), 30 / 33.5 * 100,
              0.3);
  EXPECT_NEAR(outcome(compared(base, other, Basis::peak), "flops").ratio.value(),
              (30 / 33.5) / (5 / 9.7), 0.02);
  EXPECT_THAT(compared(base, other, Basis::unit).refusal, HasSubstr("--work"));
  base.work = {100, "image"};
  other.work = {25, "image"};
  EXPECT_DOUBLE_EQ(outcome(compared(base, other, Basis::unit), "wall_time").ratio.value(), 2);
  EXPECT_NEAR(outcome(compared(job(10), job(5, 80), Basis::watt), "wall_time").ratio.value(), 0.8,
              1e-9);
}

TEST(Compare, ScoresASetOverTheBenchmarksThatAllSidesHave) {
  Summary renamed = bench("disk", 25);
  renamed.name = "my fio job";
  const Comparison comparison =
      compare(sides({bench("cpu", 100), bench("disk", 50), bench("llm", 1), job(9)},
                    {renamed, bench("cpu", 800), job(4.5)}),
              Basis::reference, false);
  EXPECT_THAT(comparison.scored, ElementsAre("cpu", "disk", "job"));
  EXPECT_NEAR(comparison.score.at(1).ratio.value(), 2, 1e-9);
  EXPECT_EQ(comparison.score.at(1).words, "2.0x faster");
  EXPECT_THAT(comparison.notes.at(0).message(), HasSubstr("llm"));
  EXPECT_THAT(
      compare(sides({bench("a", 1), bench("b", 1)}, {bench("c", 1)}), Basis::reference, false)
          .refusal,
      HasSubstr("matched by name"));
}

TEST(Compare, CountsCrashesAndTimeThrottled) {
  Summary base = made_up({{"wall_time", around(9)}, {"gpu_throttled_time", {0, 0, 0}}});
  Summary other = made_up({{"wall_time", around(9)}, {"gpu_throttled_time", around(4)}});
  base.trials = {.started = 20, .failed = 1};
  other.trials = {.started = 20, .failed = 8};
  base.status = other.status = Status::failed;
  const Comparison comparison = compared(base, other);
  EXPECT_EQ(comparison.benchmarks.at(0).crashes.at(1).words, "crashes more often");
  EXPECT_EQ(outcome(comparison, "gpu_throttled_time").words, "some, against none");
  other.trials.failed = 20;
  EXPECT_FALSE(outcome(compared(base, other), "wall_time").ratio);
}

TEST(Compare, GivesNoRatioOfAPartialFigureOrOfUnlikeUnits) {
  Summary other = job(10, 50);
  other.results.metrics[1].second.partial = true;
  other.results.metrics[0].second.unit = "ms";
  EXPECT_FALSE(outcome(compared(job(10), other), "energy").ratio);
  EXPECT_FALSE(outcome(compared(job(10), other), "wall_time").ratio);
}

TEST(Controls, ListEverythingElseThatDiffered) {
  const auto machine = [](int n) {
    Summary run = on(made_up({{"rate", around(9), "1/s", Better::higher},
                              {"gpu_energy", around(1), "J"},
                              {"carbon", around(1), "g"}},
                             "cpu"),
                     n == 1 ? "A100" : "H100", n, n == 1 ? "EPYC" : "Xeon");
    run.host.memory = Bytes(n * 64e9);
    run.host.driver = n == 1 ? "535.1" : "590.2";
    for (GpuSummary& gpu : run.gpus)
      gpu.facts.power_limit = Watts(n * 300), gpu.facts.clocks_set_by_hand = n == 1;
    run.tool = {"sysbench", n == 1 ? "1.0.11" : "1.0.20"};
    run.parameters = {{"threads", std::to_string(n)}, {"time", "10"}};
    run.results.metrics[1].second.source = n == 1 ? Source::counter : Source::integrated;
    run.carbon.source = n == 1 ? "country:FR" : "gb:London";
    return run;
  };
  const Comparison comparison = compared(machine(1), machine(2));
  EXPECT_THAT(names_in(comparison.differences),
              ElementsAre("CPU", "memory", "GPU count", "GPU", "power limit", "clocks set by hand",
                          "driver", "tool version", "threads", "energy source", "carbon basis"));
  EXPECT_THAT(names_in(comparison.warnings),
              ElementsAre("unlike_hosts", "unlike_parameters", "unlike_energy"));
}

TEST(Controls, AFactThatASideLacksOrANewBootIsNoDifference) {
  Summary base = on(job(1), "NVIDIA H100");
  Summary other = on(job(1), "H100", 1, "");
  base.host.memory = Bytes(64.2e9);
  other.host.memory = Bytes(63.9e9);
  base.command = {"solve", "-n", "1"};
  other.command = {"solve", "-n", "2"};
  base.parameters = {{"threads", "4"}};
  EXPECT_THAT(compared(base, other).differences, IsEmpty());
}

TEST(Controls, StrictRefusesTwoGpusOnUnlikeHostsOnly) {
  EXPECT_THAT(compared(on(job(2), "A100"), on(job(1), "H100"), Basis::reference, true).refusal,
              IsEmpty());
  const Comparison refused =
      compared(on(job(2), "A100"), on(job(1), "H100", 1, "Xeon"), Basis::reference, true);
  EXPECT_THAT(refused.refusal, HasSubstr("hosts are unlike (CPU)"));
  EXPECT_THAT(refused.benchmarks, IsEmpty());
}

Verdict verdict(const Summary& base, const Summary& other, const GateRules& rules = {}) {
  return gate(sides({base}, {other}), rules).verdict;
}

TEST(Gate, FollowsItsThreeRulesInBothDirections) {
  EXPECT_EQ(verdict(job(10), job(10.5)), Verdict::regression);
  EXPECT_EQ(verdict(job(10), job(10.4)), Verdict::pass);
  EXPECT_EQ(verdict(job(10), job(10.49)), Verdict::inconclusive);
  EXPECT_EQ(verdict(job(10), job(5)), Verdict::pass);
  EXPECT_EQ(verdict(job(10), job(10.8), {.threshold = 0.1}), Verdict::pass);
  EXPECT_EQ(verdict(bench("cpu", 100), bench("cpu", 94.9)), Verdict::regression);
  EXPECT_EQ(verdict(bench("cpu", 100), bench("cpu", 96)), Verdict::pass);
  EXPECT_EQ(verdict(bench("cpu", 100), bench("cpu", 200)), Verdict::pass);
  EXPECT_EQ(verdict(job(10), job(10, 120)), Verdict::pass);
  EXPECT_EQ(verdict(job(10), job(10, 120), {.on = {"energy"}}), Verdict::regression);
  EXPECT_EQ(verdict(job(10), job(10, 80), {.on = {"energy:higher"}}), Verdict::regression);
}

TEST(Gate, OneTrialIsInconclusiveAndTheTrialsThatItAdvisesDecide) {
  EXPECT_EQ(verdict(made_up({{"wall_time", {1}}}), job(9)), Verdict::inconclusive);
  const auto noisy = [](double mean, int count) {
    std::vector<double> values(count);
    for (int i = 0; i < count; ++i) values[i] = mean * (i % 2 == 0 ? 0.95 : 1.05);
    return made_up({{"wall_time", values}});
  };
  for (const auto& [mean, expected] :
       {std::pair(1.0, Verdict::pass), {1.08, Verdict::regression}}) {
    const GateResult result = gate(sides({noisy(1, 4)}, {noisy(mean, 4)}), {});
    ASSERT_EQ(result.verdict, Verdict::inconclusive);
    EXPECT_LT(result.trials_needed.value(), 45);
    EXPECT_EQ(
        verdict(noisy(1, result.trials_needed.value()), noisy(mean, result.trials_needed.value())),
        expected);
  }
}

TEST(Gate, UnlikeHardwareOrParametersAreIncomparableUnlessAllowed) {
  const Summary base = on(bench("cpu", 9), "A100");
  Summary other = on(bench("cpu", 9), "H100");
  EXPECT_EQ(verdict(base, other), Verdict::incomparable);
  EXPECT_EQ(verdict(base, other, {.allowed = {"parameters"}}), Verdict::incomparable);
  for (const char* allowed : {"all", "hardware", "gpu"})
    EXPECT_EQ(verdict(base, other, {.allowed = {allowed}}), Verdict::pass);
  const auto with = [&](const char* name, const char* value) {
    Summary run = base;
    run.parameters = {{name, value}};
    run.tool = {"fio", value};
    return run;
  };
  EXPECT_EQ(verdict(with("direct", "true"), with("direct", "false")), Verdict::incomparable);
  EXPECT_EQ(verdict(with("directory", "/a"), with("directory", "/b")), Verdict::pass);
}

TEST(Gate, WhatIsMissingFailedOrPartialNeverPasses) {
  for (const Status status :
       {Status::failed, Status::timeout, Status::interrupted, Status::running, Status::skipped}) {
    Summary bad = job(1);
    bad.status = status;
    EXPECT_EQ(verdict(job(1), bad),
              status <= Status::timeout ? Verdict::regression : Verdict::incomparable);
    EXPECT_EQ(verdict(bad, job(1)), Verdict::incomparable);
    EXPECT_EQ(verdict(bad, bad), Verdict::incomparable);
    bad.name = "other";
    if (status == Status::failed) {
      EXPECT_EQ(gate(sides({job(1)}, {job(1), bad}), {}).verdict, Verdict::regression);
    }
  }
  EXPECT_EQ(verdict(job(1), made_up({{"wall_time", around(1)}}), {.on = {"wall_time", "energy"}}),
            Verdict::incomparable);
  EXPECT_THAT(gate(sides({job(1)}, {job(1)}), {.on = {"enrgy"}}).reason,
              HasSubstr("Did you mean 'energy'?"));
  EXPECT_EQ(gate(sides({bench("a", 1), bench("b", 1)}, {bench("a", 1)}), {}).verdict,
            Verdict::incomparable);
  Summary partial = job(1, 50);
  partial.results.metrics[1].second.partial = true;
  EXPECT_EQ(verdict(job(1), partial, {.on = {"energy"}}), Verdict::incomparable);
  const Summary neutral = made_up({{"loss", around(1), "", Better::neither}});
  EXPECT_THROW(verdict(neutral, neutral, {.on = {"loss"}}), Error);
}

TEST(Gate, AFigureThatLeavesOrReachesZeroIsJudged) {
  const auto errors = [](double count) { return made_up({{"errors", around(count)}}, "b"); };
  EXPECT_EQ(verdict(errors(0), errors(500)), Verdict::regression);
  EXPECT_EQ(verdict(errors(500), errors(0)), Verdict::pass);
  EXPECT_EQ(verdict(errors(0), errors(0)), Verdict::pass);
  EXPECT_EQ(verdict(bench("b", 100), bench("b", 0)), Verdict::regression);
}

TEST(Gate, DifferentCommandsOfOneNameAreNotPooledUnasked) {
  Summary slow = job(40);
  slow.command = {"train", "--large"};
  EXPECT_EQ(gate(sides({job(5), slow}, {job(8)}), {}).verdict, Verdict::incomparable);
  EXPECT_NE(gate(sides({job(5), slow}, {job(8)}), {.allowed = {"commands"}}).verdict,
            Verdict::incomparable);
}

TEST(Compare, ARateGetsOneVerdictHoweverItsUnitIsWritten) {
  // In the same ten seconds, it does twice the work on 1.5 times the power.
  const auto verdict_in = [](const char* unit) {
    const auto render = [&](double rate, double joules) {
      return made_up({{"speed", around(rate), unit, Better::higher},
                      {"wall_time", {10, 10, 10}},
                      {"energy", around(joules), "J"}},
                     "render");
    };
    return compared(render(30, 100), render(60, 150)).benchmarks.at(0).words.at(1);
  };
  for (const char* unit : {"frame/s", "fps", "FPS", "frames per second", "img/sec", "Hz"})
    EXPECT_EQ(verdict_in(unit),
              "2.0x faster on 25% less energy per unit of work; measured energy of a whole trial: "
              "1.5x as much")
        << unit;
  EXPECT_EQ(verdict_in("%"), "2.0x as high on 1.5x as much energy");
}

TEST(Gate, AUsersMetricIsComparedWhateverItsNameWhenEnergyWasMeasuredDifferently) {
  for (const char* name :
       {"ground_state_energy", "carbon_atoms", "loss_per_watt", "node_energy", "sci"}) {
    const auto measured_by = [&](Source source) {
      Summary run = job(10);
      run.results.add("cpu_energy", {.value = 100, .unit = "J", .source = source});
      run.results.add(name, {5, "eV", Better::lower, Source::reported, around(5)});
      return run;
    };
    const Summary base = measured_by(Source::counter);
    const Summary other = measured_by(Source::estimated);
    EXPECT_EQ(verdict(base, other, {.on = {name}}), Verdict::pass) << name;
    EXPECT_EQ(verdict(base, other, {.on = {"energy"}}), Verdict::incomparable);
  }
}

TEST(Gate, CarbonAtAnotherHourIsIncomparable) {
  const auto at = [](double intensity) {
    Summary run = made_up({{"carbon", around(intensity), "g"}});
    run.carbon = {.source = "gb:London", .intensity = GramsPerKwh(intensity), .varies = true};
    return run;
  };
  EXPECT_EQ(verdict(at(100), at(200), {.on = {"carbon"}}), Verdict::incomparable);
}

TEST(Compare, AGainInOneHeadlineMetricHidesNoLossInAnother) {
  const auto llm = [](double prompt, double generation) {
    return made_up({{"pp", around(prompt), "token/s", Better::higher},
                    {"tg", around(generation), "token/s", Better::higher}},
                   "llm");
  };
  EXPECT_EQ(compared(llm(100, 30), llm(110, 10)).benchmarks.at(0).words.at(1),
            "10% faster (pp); 3.0x slower (tg)");
}

TEST(Gate, SeveralMetricsShareTheRiskAndAreNamedByTheirBenchmarks) {
  const GateResult result =
      gate(sides({bench("a", 9), bench("b", 9)}, {bench("a", 9), bench("b", 5)}), {});
  EXPECT_DOUBLE_EQ(result.confidence, 0.995);
  EXPECT_THAT(result.reason, HasSubstr("b/rate: 1.8x slower"));
  EXPECT_EQ(gate(sides({bench("a", 9), bench("b", 9)}, {bench("a", 9), bench("b", 5)}),
                 {.on = {"a/rate"}})
                .verdict,
            Verdict::pass);
}

TEST(Gate, ACheckOfStatusIsAlwaysNamedByItsBenchmark) {
  Summary failed = job(1);
  failed.name = "other";
  failed.status = Status::failed;
  EXPECT_THAT(gate(sides({job(1)}, {job(1), failed}), {}).reason, HasSubstr("other/status: "));
  const Summary run = made_up({{"status", around(1), "", Better::lower}}, "solver");
  EXPECT_EQ(gate(sides({run}, {run}), {.on = {"status"}}).checks.at(0).first, "solver/status");
}

TEST(Compare, ShowsMeasuredEnergyWhereARateSaysOtherwise) {
  const auto training = [](double rate, double joules) {
    return made_up({{"samples", around(rate), "1/s", Better::higher},
                    {"wall_time", around(10)},
                    {"energy", around(joules), "J"}},
                   "training");
  };
  const Comparison comparison = compared(training(100, 4200), training(416, 4370));
  EXPECT_EQ(comparison.benchmarks.at(0).words.at(1),
            "4.2x faster on 75% less energy per unit of work; measured energy of a whole trial: "
            "4.0% more");
  EXPECT_TRUE(find(comparison.benchmarks.at(0).metrics, "energy")->is_key);
}

TEST(Compare, SaysWhatATimeBecomesOnAnotherBasis) {
  const auto words = [](Basis basis) {
    return compared(on(job(10), "A100"), on(job(10, 116), "A100", 2), basis)
        .benchmarks.at(0)
        .words.at(1);
  };
  EXPECT_EQ(words(Basis::watt), "16% more energy for the same work");
  EXPECT_EQ(words(Basis::joule), "16% more energy-delay product");
  EXPECT_EQ(words(Basis::gpu), "2.0x as much GPU time");
}

TEST(Gate, RunsThatDifferAreTheReplicates) {
  const auto stored = sides({job(10), job(10.6), job(9.5)}, {job(10.9), job(10.3), job(11.2)});
  const GateResult result = gate(stored, {});
  EXPECT_EQ(result.verdict, Verdict::inconclusive);
  EXPECT_THAT(result.reason, HasSubstr("runs a side would settle it"));
  EXPECT_EQ(result.trials_needed.value(), 3 * result.runs_needed.value());
  // Welch's interval for the six means, from SciPy.
  EXPECT_NEAR(result.checks.at(0).second.interval.value()[0], 0.88777577, 1e-6);
  EXPECT_EQ(outcome(compare(stored, Basis::reference, false), "wall_time").words,
            "no clear difference");
  EXPECT_THAT(names_in(result.notes), IsEmpty());
  EXPECT_EQ(gate(sides({job(10), job(10.6), job(9.5)}, {job(10.9)}), {}).verdict,
            Verdict::inconclusive);
}

TEST(Gate, OneRunASideSaysWhatItLeavesOutAndACopyCountsOnce) {
  const GateResult result = gate(sides({job(10), job(10), job(10)}, {job(11), job(11)}), {});
  EXPECT_THAT(names_in(result.notes), ElementsAre("run_copied", "single_run"));
  EXPECT_THAT(result.checks.at(0).second.trials, ElementsAre(3, 3));
}

/// Ten trials, of which those at `odd` take three times as long.
Summary with_odd_trials(double seconds, const std::vector<size_t>& odd) {
  std::vector<double> values(10);
  for (int i = 0; i < 10; ++i) values[i] = seconds * (0.99 + 0.002 * i);
  for (const size_t position : odd) values.at(position) *= 3;
  return made_up({{"wall_time", values}});
}

TEST(Gate, AnOddTrialIsNamedAndHidesNoRegression) {
  const GateResult result = gate(sides({with_odd_trials(10, {3})}, {with_odd_trials(12, {7})}), {});
  EXPECT_EQ(result.verdict, Verdict::regression);
  EXPECT_NEAR(result.checks.at(0).second.ratio.value(), 1.2, 0.005);
  EXPECT_THAT(
      find(result.notes, code::kOddTrials)->message(),
      HasSubstr("trial 4 of the base (3x the usual), trial 8 of the new side (3x the usual)"));
  EXPECT_EQ(verdict(with_odd_trials(10, {3}), with_odd_trials(10.01, {7})), Verdict::pass);
  const Comparison comparison = compared(with_odd_trials(10, {3}), with_odd_trials(12, {}));
  EXPECT_EQ(outcome(comparison, "wall_time").words, "20% slower");
  EXPECT_THAT(find(comparison.notes, code::kOddTrials)->message(), HasSubstr("trial 4 of a"));
}

TEST(Gate, ANewSideThatIsOftenOddDoesNotPass) {
  for (const std::vector<size_t>& odd : {std::vector<size_t>{1, 5}, {1, 3, 5, 7}, {1, 2, 3, 5, 7}})
    EXPECT_NE(verdict(with_odd_trials(10, {}), with_odd_trials(10.01, odd)), Verdict::pass)
        << odd.size();
}

TEST(Gate, ShowsTheMetricsThatItDidNotJudge) {
  const auto with = [](double rate) {
    return made_up({{"wall_time", around(10)}, {"thr", around(rate), "1/s", Better::higher}});
  };
  const GateResult result = gate(sides({with(100)}, {with(80)}), {});
  EXPECT_EQ(result.reason, "a loss of 5% is ruled out in wall_time");
  EXPECT_NEAR(find(result.not_judged, "thr")->ratio.value(), 0.8, 1e-9);
  EXPECT_THAT(find(result.notes, code::kNotJudged)->message(), HasSubstr("--on thr"));
  EXPECT_THAT(to_text(document_of(result), {.width = 200}),
              ::testing::ContainsRegex("thr .* not judged +20% slower"));
  EXPECT_THAT(gate(sides({with(100)}, {with(80)}), {.on = {"thr"}}).not_judged, IsEmpty());
}

}  // namespace
}  // namespace wattmark::test
