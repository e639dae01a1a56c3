// compare, baseline and gate, as a user runs them.

#include <csignal>

#include "support/sandbox.hpp"

namespace wattmark::test {
namespace {

class Decisions : public Sandbox {
 protected:
  Decisions() {
    write_times("base.json", "1.00, 1.01, 0.99, 1.00");
    write_times("same.json", "1.00, 0.99, 1.01, 1.00");
    write_times("slow.json", "1.20, 1.21, 1.19, 1.20", 1.2);
    write_times("once.json", "1.0");
  }
  void write_times(const std::string& file, const std::string& times, double mean = 1,
                   const std::string& name = "solve") {
    write(file, strf(R"({{"results": [{{"command": "{}", "mean": {}, "times": [{}]}}]}})", name,
                     mean, times));
  }
};

TEST_F(Decisions, CompareTakesRunsSetsFilesAndBaselines) {
  sh("wattmark import base.json --out r; wattmark import base.json same.json --out s; wattmark "
     "baseline save main r");
  const Result result = json("wattmark compare @main slow.json r s");
  EXPECT_EQ(result.text("/sides/1"), "slow.json");
  EXPECT_DOUBLE_EQ(result.number("/benchmarks/0/metrics/wall_time/sides/1/ratio"), 1.2);
  EXPECT_EQ(result.number("/benchmarks/0/metrics/wall_time/sides/3/trials"), 8);
  EXPECT_THAT(sh("wattmark compare r slow.json").output,
              HasSubstr("slow.json against r: 20% slower"));
  EXPECT_THAT(json("wattmark compare r slow.json --per-watt", 4).text("/refusal"),
              HasSubstr("needs an energy figure"));
  expect_refusal("wattmark compare r", 2, "two PATHs");
  expect_refusal("wattmark compare r r --per-watt --of-peak", 2, "not both");
  expect_refusal("wattmark compare r nowhere", 2, "cannot read nowhere");
}

TEST_F(Decisions, TheGateExitsByItsVerdict) {
  for (const auto& [other, status, verdict] : {std::tuple("same.json", 0, "pass"),
                                               {"slow.json", 1, "regression"},
                                               {"once.json", 3, "inconclusive"},
                                               {"same.json --on energy", 4, "incomparable"}}) {
    EXPECT_EQ(json(strf("wattmark gate base.json {} --markdown g.md --junit g.xml", other), status)
                  .text("/verdict"),
              verdict);
    EXPECT_THAT(read("g.md"), HasSubstr(strf("**{}:**", verdict)));
    EXPECT_EQ(sh("xmllint --xpath 'concat(//testsuite/@failures, //testsuite/@skipped, "
                 "//testsuite/@errors)' g.xml")
                  .output,
              strf("{:d}{:d}{:d}\n", status == 1, status == 3, status == 4));
  }
  const Result result = json("wattmark gate base.json slow.json --threshold 25%");
  EXPECT_DOUBLE_EQ(result.number("/metrics/wall_time/ratio"), 1.2);
  EXPECT_LT(result.number("/metrics/wall_time/interval/0"), 1.2);
  expect_refusal("wattmark gate base.json slow.json --threshold 5", 2, "Write 5%");
  expect_refusal("wattmark gate base.json slow.json --max-trials 5", 2, "goes with --base-command");
  expect_refusal("wattmark gate --base-command true --new-command true --junit no/x.xml", 2,
                 "no folder no");
  expect_refusal("wattmark gate --base-command true", 2, "both");
}

TEST_F(Decisions, TheSamplesOfOneLongRunAreNotReplicates) {
  sh("for r in a b; do wattmark run --out $r --interval 10ms -- workload spin 0.3; done");
  const Result result = json("wattmark gate a b --on energy", 3);
  EXPECT_EQ(result.number("/trials_needed"), 10);
  EXPECT_THAT(result.message("cpu_estimated"), HasSubstr("rough estimate"));
}

TEST_F(Decisions, ANewerToolIsNamedBesideTheBaselines) {
  const auto output = [](const char* version) {
    return strf(
        "sysbench {} (using system LuaJIT)\nNumber of threads: 1\nPrime numbers limit: 20000\n"
        "CPU speed:\n    events per second:  1000.00\nGeneral statistics:\n    total time: 10.0s\n"
        "    total number of events: 10000\n\nLatency (ms):\n",
        version);
  };
  write("old.txt", output("1.0.11"));
  write("new.txt", output("1.0.20"));
  sh("wattmark baseline save main old.txt");
  EXPECT_THAT(sh("wattmark compare @main new.txt").output,
              ::testing::ContainsRegex("tool version +1.0.11 +1.0.20"));
}

TEST_F(Decisions, ABaselineOutlivesItsRunAndHoldsNoCommandOrPath) {
  const double time = run("--repeat 2 -- sh -c ': --password=hunter2'").value("wall_time");
  sh("mkdir -p .git deep/down; for n in a b c d; do wattmark baseline save $n base.json & done; "
     "wait");
  EXPECT_THAT(sh("wattmark baseline save @a r").errors, HasSubstr("Replaced"));
  sh("rm -r r; sed -i '1s/^/\\xef\\xbb\\xbf/; s/$/\\r/' wattmark-baselines.json");
  EXPECT_EQ(json("cd deep/down; wattmark show @a").value("wall_time"), time);
  EXPECT_THAT(read("wattmark-baselines.json"), Not(HasSubstr("hunter2")));
  EXPECT_LT(read("wattmark-baselines.json").size(), 12000);
  EXPECT_EQ(sh("wattmark baseline remove b").status, 0);
  EXPECT_EQ(json("wattmark baseline list").size("/baselines"), 3);
  EXPECT_THAT(sh("wattmark baseline list").output, HasSubstr("@c"));
  expect_refusal("wattmark gate @aa base.json", 2, "Did you mean 'a'?");
  expect_refusal("wattmark baseline remove nothing-like-it", 2, "there is no baseline");
  run("-- false");
  expect_refusal("wattmark baseline save bad r", 2, "'failed'");
}

TEST_F(Decisions, ABaselineFileThatCannotBeReadIsLeftAlone) {
  for (const auto& [text, cause] : {std::pair("{\n<<<<<<< HEAD\n}", "merge conflict"),
                                    {R"({"format": 1, "basel)", "damaged"},
                                    {R"({"format": 2, "baselines": {}})", "newer wattmark"}}) {
    write("wattmark-baselines.json", text);
    expect_refusal("wattmark baseline save main base.json", 2, cause);
    EXPECT_EQ(read("wattmark-baselines.json"), text);
  }
}

TEST_F(Decisions, BaselinesOfTheFirstFormatOpenWhole) {
  environment["WATTMARK_BASELINES"] = source_folder() + "/tests/store/format-1-baselines.json";
  const Result result = show("@first");
  const Result original = show(strf("'{}/tests/store/format-1'", source_folder()));
  for (const char* path : {"/metrics/wall_time/values/1", "/metrics/energy/total",
                           "/gpus/0/power_limit", "/host/memory"})
    EXPECT_EQ(result.number(path), original.number(path)) << path;
}

TEST_F(Decisions, InterleavedTrialsComeInPairsAndStopOnceTheyDecide) {
  const std::string gate =
      "wattmark gate --metric 'ms:ms:lower:ms=(\\d+)' --on ms --seed 7 "
      "--base-command 'printf b >> order; echo ms=$((1000 + $(wc -c < order) % 3))' "
      "--new-command 'printf n >> order; echo ms=$((1200 + $(wc -c < order) % 3))'";
  const Result result = json(gate + " --out g", 1);
  const std::string order = result.text("/order");
  EXPECT_EQ(order.size(), 8);
  EXPECT_EQ(read("order"), "bn" + order);
  EXPECT_NE(order, "bnbnbnbn");
  for (size_t i = 0; i < order.size(); i += 2) EXPECT_NE(order[i], order[i + 1]);
  EXPECT_NEAR(result.number("/metrics/ms/ratio"), 1.2, 0.005);
  EXPECT_EQ(json("wattmark compare g/base g/new").number("/benchmarks/0/metrics/ms/sides/1/trials"),
            4);
  EXPECT_EQ(Result(sh(gate + " --max-trials 2 --json").output).text("/order").size(), 4);
}

TEST_F(Decisions, ACommandThatFailsOrIsInterruptedEndsTheGate) {
  const Result result = json("wattmark gate --base-command true --new-command 'exit 9'", 1);
  EXPECT_THAT(result.text("/reason"), HasSubstr("exit code 9"));
  EXPECT_EQ(result.text("/order").size(), 2);
  json("wattmark gate --base-command true --new-command 'test -e warm || { touch warm; exit 1; }'",
       1);
  json("wattmark gate --base-command no-such-program --new-command true", 4);
  const int gate = start(
      "exec wattmark gate --out g --base-command 'echo begun > seen; exec sleep 100' --new-command "
      "true");
  wait_for_text("seen", "begun");
  kill(gate, SIGINT);
  EXPECT_EQ(wait_for(gate).status, 130);
  EXPECT_THAT(living(), IsEmpty());
}

TEST_F(Decisions, TheActionWritesASummaryAndKeepsItsInputsOutOfItsOwnShell) {
  environment["GITHUB_STEP_SUMMARY"] = "summary.md";
  environment["GITHUB_OUTPUT"] = "outputs";
  environment["RUNNER_TEMP"] = path("");
  const auto act = [&](const std::string& inputs) {
    write("outputs", "");
    return sh(strf("{} '{}/deploy/gate-action.sh'", inputs, source_folder())).status;
  };
  EXPECT_EQ(act("BASE=base.json NEW=slow.json"), 1);
  EXPECT_THAT(read("summary.md"), HasSubstr("**regression:**"));
  EXPECT_THAT(read("outputs"), HasSubstr("verdict=regression\n"));
  EXPECT_EQ(act("BASE=base.json NEW=slow.json THRESHOLD=30% METRICS=' wall_time'"), 0);
  EXPECT_EQ(act("BASE=base.json NEW=once.json"), 3);
  EXPECT_EQ(act("BASE=base.json NEW=once.json IF_INCONCLUSIVE=warn"), 0);
  EXPECT_EQ(act("BASE_COMMAND=true NEW_COMMAND=false MAX_TRIALS=4"), 1);
  EXPECT_EQ(act("BASE=base.json NEW='$(touch owned)' METRICS='*'"), 2);
  EXPECT_FALSE(exists("owned"));
}

using SlowGate = Sandbox;

TEST_F(SlowGate, FailsAFifthMoreWorkAndNotAProgramAgainstItself) {
  const auto gate = [&](int events) {
    return sh(strf("wattmark gate --base-command '{0}=2500 run' --new-command '{0}={1} run'",
                   "sysbench cpu --time=0 --events", events));
  };
  const Finished more = gate(3000);
  EXPECT_EQ(more.status, 1) << more.output;
  const Finished same = gate(2500);
  EXPECT_THAT(same.status, ::testing::AnyOf(0, 3)) << same.output;
}

}  // namespace
}  // namespace wattmark::test
