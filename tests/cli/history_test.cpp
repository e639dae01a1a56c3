#include "support/made_up_sets.hpp"
#include "support/sandbox.hpp"

namespace wattmark::test {
namespace {

class HistoryOfRuns : public Sandbox {
 protected:
  /// Thirty commits, all in one second. The job reports a cost with 1.5% of noise, which rises by a
  /// tenth in the 19th. `commits` lists them, oldest first.
  void make_repository() {
    const Finished made = sh(R"x(set -e; git init -q repository; cd repository
      export GIT_{AUTHOR,COMMITTER}_{NAME=A,EMAIL=a@example.org,DATE=2024-06-01T00:00:00Z}
      python3 -c 'import random; random.seed(4)
for i in range(30): print((110 if i >= 18 else 100) * random.gauss(1, 0.015))' | while read -r cost; do
        echo "echo cost $cost" >job.sh; git add job.sh; git commit -qm "$cost"; git rev-parse HEAD >>../commits
      done)x");
    ASSERT_EQ(made.status, 0) << made.errors;
  }
  std::string commit(size_t position) const { return read("commits").substr(position * 41, 40); }
};

TEST_F(HistoryOfRuns, NamesThePlantedCommitOfARealRepositoryWhateverTheOrderOfMeasuring) {
  make_repository();
  sh(R"(cd repository; sort ../commits | while read -r commit; do git checkout -q $commit
        wattmark run --name at-$commit --out ../s/$commit --metric 'cost:s:lower:cost (\S+)' -- sh job.sh </dev/null; done)");
  const Result history = json("cd repository; wattmark history ../s --on cost");
  ASSERT_EQ(history.size("/changes"), 1);
  EXPECT_EQ(history.text("/changes/0/metric"), "cost");
  EXPECT_EQ(history.text("/changes/0/run"), "at-" + commit(18));
  EXPECT_EQ(history.text("/changes/0/commit"), commit(18));
  EXPECT_NEAR(history.number("/changes/0/ratio"), 1.1, 0.02);
  EXPECT_EQ(history.size("/warnings"), 0);
  EXPECT_THAT(sh("cd repository; wattmark history ../s --on cost").output,
              HasSubstr(strf("{}..{}", commit(17).substr(0, 10), commit(18).substr(0, 10))));
  EXPECT_THAT(json("wattmark history s --on cost").message("commits_unordered"),
              HasSubstr("30 of the 30"));
}

TEST_F(HistoryOfRuns, GitBisectFindsItWithTheGateAndSkipsACommitThatFails) {
  make_repository();
  const std::string gate =
      R"(wattmark gate --bisect --threshold 6% --on cost --metric 'cost:s:lower:cost (\S+)' --base-command 'echo cost 100')";
  const Finished bisected =
      sh(strf("cd repository; git bisect start HEAD {} && git bisect run {} --new-command '[ $(git "
              "rev-parse HEAD) != {} ] && sh job.sh'",
              commit(0), gate, commit(14)));
  EXPECT_THAT(bisected.output, HasSubstr(commit(18) + " is the first bad commit"));
  EXPECT_EQ(sh(gate + " --new-command false").status, 125);
  EXPECT_EQ(sh(gate + " --new-command 'echo cost 120'").status, 1);
  EXPECT_EQ(sh("wattmark gate --bisect nowhere none").status, 255);
  EXPECT_EQ(sh("wattmark gate --bisect --base-command ./none --new-command true").status, 255);
  EXPECT_EQ(
      sh("wattmark gate --bisect --on wall-time --base-command true --new-command true").status,
      255);
  EXPECT_EQ(sh("wattmark gate --bisect --base-command true --new-command false").status, 125);
  EXPECT_EQ(sh("wattmark gate --treshold 5% --bisect").status, 255);
}

TEST_F(HistoryOfRuns, NamesWhatElseChangedAtAStepButNotWhatAlwaysDoes) {
  store_nightly_runs(path("s"), 30, [](int i, StoredRun& run) {
    run.name = strf("night-{}", i);
    run.provenance = strf(R"("tags": {{"build": "{}"}})", i);
    if (i == 7) run.trials[0].seconds *= 1.4;
    if (i == 3) run.trials[0] = {1, 0, 1};
    if (i < 20) return;
    run.driver = "595.10";
    run.trials[0].seconds *= 1.1;
  });
  const Result history = json("wattmark history s");
  ASSERT_EQ(history.size("/changes"), 1);
  EXPECT_EQ(history.text("/changes/0/run"), "night-20");
  EXPECT_EQ(history.size("/changes/0/differences"), 1);
  EXPECT_EQ(history.text("/odd_runs/0/run"), "night-7");
  EXPECT_THAT(history.message("runs_left_out"), HasSubstr("1 run that failed"));
  EXPECT_THAT(sh("wattmark history s").output,
              HasSubstr("What else changed then: driver, from 590.48.01 to 595.10."));
  EXPECT_EQ(json("wattmark history s --on energy --on gpu_power_mean").text("/changes/0/metric"),
            "energy");
  EXPECT_EQ(json("wattmark history s --threshold 20%").size("/changes"), 0);
  expect_refusal("wattmark history s --on enrgy", 2, "Did you mean 'energy'?");
  expect_refusal("wattmark history s --by commit", 2, "git checkout");
}

TEST_F(HistoryOfRuns, ByHostFindsTheNodeThatIsAgeing) {
  store_nightly_runs(path("s"), 90, [](int i, StoredRun& run) {
    run.host = strf("node{}", i % 3);
    if (i % 3 == 1) run.trials[0].seconds *= 1 + 0.15 * i / 90;
  });
  const Result history = json("wattmark history s --by host");
  EXPECT_EQ(history.size("/changes"), 0);
  ASSERT_EQ(history.size("/drifts"), 1);
  EXPECT_EQ(history.text("/drifts/0/host"), "node1");
  EXPECT_NEAR(history.number("/drifts/0/ratio"), 1.145, 0.02);
  EXPECT_THAT(json("wattmark history s").message("several_hosts"), HasSubstr("--by host"));
}

TEST_F(HistoryOfRuns, ByCommitTakesTheMedianOfEachCommitsRuns) {
  store_nightly_runs(path("s"), 36, [](int i, StoredRun& run) {
    run.provenance = strf(R"("git": {{"commit": "{:040x}"}})", i % 12);
    if (i % 12 >= 6) run.trials[0].seconds *= 0.8;
    if (i == 2) run.trials[0].seconds *= 3;
  });
  const Result history = json("wattmark history s --by commit");
  EXPECT_EQ(history.size("/series/0/points"), 12);
  EXPECT_EQ(history.size("/odd_runs"), 0);
  EXPECT_EQ(history.text("/changes/0/commit"), strf("{:040x}", 6));
}

TEST_F(HistoryOfRuns, ImportsWithNoDateAreInTheOrderOfTheirPaths) {
  sh(R"(for i in $(seq 12); do
          echo "{\"results\": [{\"command\": \"v$i\", \"mean\": $((i < 10 ? 10 : 20)).0$((i % 3))}]}" >h.json
          wattmark import h.json --out s/$i; done)");
  EXPECT_EQ(json("wattmark history s").text("/changes/0/run"), "v10");
}

TEST_F(HistoryOfRuns, AJobThatNowTimesOutOrIsVeryNoisyIsNotCalledUnchanged) {
  store_nightly_runs(path("s"), 20,
                     [](int i, StoredRun& run) { run.trials[0].exit_code = i >= 15 ? 1 : 0; });
  EXPECT_THAT(sh("wattmark history s").output,
              AllOf(HasSubstr("The newest 5 runs of train failed or timed out, from s/run-15 on"),
                    HasSubstr("failing:"), Not(HasSubstr("no change found"))));
  store_nightly_runs(path("t"), 12,
                     [](int i, StoredRun& run) { run.trials[0].seconds *= 1 + (i * 7 % 5) / 4.0; });
  EXPECT_THAT(sh("wattmark history t").output, HasSubstr("too noisy to tell"));
}

TEST_F(HistoryOfRuns, NoChangeSaysWhatWouldHaveShownAndTooFewRunsIsNoPass) {
  store_nightly_runs(path("s"), 20, [](int, StoredRun&) {});
  EXPECT_THAT(sh("wattmark history s").output,
              ::testing::ContainsRegex(
                  "no change found: .* over 20 points. It would take a step of about [0-9.]+%"));
  const Finished few = sh("wattmark history s --before 2024-06-05");
  EXPECT_EQ(few.status, 0);
  EXPECT_THAT(few.output, AllOf(HasSubstr("too few runs"), Not(HasSubstr("no change"))));
  store_run(path("s/newest"), {.start = 1e7, .trials = {{90}}});
  EXPECT_THAT(sh("wattmark history s").output, AllOf(HasSubstr("may be the start of a step"),
                                                     HasSubstr("but the newest run is odd")));
}

}  // namespace
}  // namespace wattmark::test
