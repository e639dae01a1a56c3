// Journals whose lines are all well formed, but repeated or missing; and stale summaries.

#include "support/sandbox.hpp"
#include "support/stored_run.hpp"

namespace wattmark::test {
namespace {

class Damage : public Sandbox {
 protected:
  /// Trials of 60 s, on two GPUs at 300 W and a CPU at 100 W.
  Result after(const std::string& script, size_t trials = 1, bool has_counter = true) {
    sh("rm -rf r");
    store_run(path("r"), {.gpus = {2, StoredGpu{.has_counter = has_counter}},
                          .trials = {trials, StoredTrial{}}});
    EXPECT_EQ(sh("cd r; " + script).status, 0);
    Result result = show();
    EXPECT_THAT(result.codes(), Contains("journal_damaged")) << script;
    return result;
  }
};

TEST_F(Damage, LinesThatComeTwiceCountOnce) {
  for (const char* file : {"samples.csv", "cpu-samples.csv", "events.jsonl"}) {
    for (const char* how : {"cat $f $f", "cat $f; tail -n +2 $f", "sed p $f",
                            "head -n 4 $f; cat $f", "head -n -2 $f; tail -n 4 $f"}) {
      for (const bool has_counter : {true, false}) {
        SCOPED_TRACE(strf("{} of {}", how, file));
        const Result result = after(strf("f={}; ({}) >new; mv new $f", file, how), 2, has_counter);
        EXPECT_NEAR(result.value("energy"), 42000, 1e-6);
        EXPECT_NEAR(result.number("/metrics/energy/total"), 84000, 1e-6);
        EXPECT_EQ(result.number("/trials/started"), 2);
      }
    }
  }
}

TEST_F(Damage, ReadingsCountThoughTheirGpusDescriptionIsLost) {
  const Result result = after("rm gpu-events.jsonl");
  EXPECT_NEAR(result.value("gpu_energy"), 36000, 1e-6);
  EXPECT_TRUE(result.is_partial("energy"));
  EXPECT_TRUE(after("rm cpu-events.jsonl").is_partial("energy"));
}

TEST_F(Damage, ALostStartOrEndLeavesPartialFigures) {
  const Result result = after("sed -i 1d events.jsonl");
  EXPECT_GT(result.value("energy"), 0);
  EXPECT_TRUE(result.is_partial("energy"));
  for (const char* line : {"2", "3", "4"})
    EXPECT_TRUE(after(strf("sed -i {}d events.jsonl", line), 2).is_partial("energy")) << line;
}

TEST_F(Damage, ALostFirstStartIsFoundFromTheReadings) {
  const double whole = run("-- sleep 1.2").value("wall_time");
  sh("sed -i /trial_started/d r/events.jsonl");
  EXPECT_NEAR(show().value("wall_time"), whole + 0.5, 0.5);
  EXPECT_THAT(show().codes(), Contains("journal_damaged"));
}

using StoredSummary = Sandbox;

TEST_F(StoredSummary, IsUsedOnlyByTheBuildThatMadeIt) {
  sh("wattmark run --out s/r --name real -- true; sed -i 's/\"real\"/\"cached\"/' "
     "s/r/summary.json");
  EXPECT_EQ(show("s").text("/runs/0/name"), "cached");
  sh("sed -i 's/\"build\": \"/&0/' s/r/summary.json");
  EXPECT_EQ(show("s").text("/runs/0/name"), "real");
  sh("sed -i '/\"build\"/d' s/r/summary.json");
  EXPECT_EQ(show("s").text("/runs/0/name"), "real");
}

}  // namespace
}  // namespace wattmark::test
