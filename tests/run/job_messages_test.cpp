// Marks and the values of a job's figures: their rules, and then real jobs that send them.

#include <rapidcheck.h>

#include <random>

#include "formats/metric_scanner.hpp"
#include "run/phase_tracker.hpp"
#include "run/series_thinner.hpp"
#include "support/records.hpp"
#include "support/sandbox.hpp"
#include "text/words.hpp"

namespace wattmark::test {
namespace {

std::string in_brief(const PhaseTracker::Fact& fact) {
  if (const auto* stated = std::get_if<WorkStated>(&fact)) return "work:" + stated->phase;
  if (const auto* cut = std::get_if<PhaseCutShort>(&fact)) return "cut:" + cut->phase;
  const auto& mark = std::get<Marked>(fact);
  if (mark.name.empty()) return "end";
  return strf("{}{}{}{}", join(mark.inside, "/"), mark.inside.empty() ? "" : "/",
              mark.continues ? "+" : "", mark.name);
}

/// Each message is "KIND RANK NAME [WORK]", with - for an empty field. Gives what each one causes:
/// a name for a new entry, +name for one that goes on, outer/name for one inside another, and
/// "end".
std::vector<std::string> tracked(const std::vector<std::string>& messages) {
  PhaseTracker tracker;
  return transformed(messages, [&](const std::string& text) {
    const std::vector<std::string_view> fields = words_of(text);
    const auto field = [&](size_t i) {
      return std::string(i >= fields.size() || fields[i] == "-" ? "" : fields[i]);
    };
    return join(transformed(tracker.take({field(0), "", field(1), field(3), field(2)}), in_brief),
                " ");
  });
}

TEST(PhaseTracker, APhaseLastsUntilItsLastRankHasLeft) {
  EXPECT_THAT(
      tracked({"mark 0 train", "mark 1 train", "mark 0 eval", "mark 1 eval", "end 1 -", "end 0 -"}),
      ElementsAre("train", "", "", "eval", "", "end"));
}

TEST(PhaseTracker, AnOuterPhaseGoesOnAfterAnInnerOne) {
  EXPECT_THAT(tracked({"enter - train", "enter - save", "leave - save", "leave - train"}),
              ElementsAre("train", "train/save", "+train", "end"));
  EXPECT_THAT(
      tracked({"mark - job", "enter 0 epoch", "enter 1 epoch", "leave 0 epoch", "leave 1 epoch"}),
      ElementsAre("job", "job/epoch", "", "", "+job"));
}

TEST(PhaseTracker, AMarkWithoutARankOverrulesRanksThatHaveGone) {
  EXPECT_THAT(tracked({"mark 0 epoch", "mark 1 epoch", "mark - report", "mark 0 epoch"}),
              ElementsAre("epoch", "", "report", "report/epoch"));
}

TEST(PhaseTracker, TheWorkOfARankThatWasThroughEarlyCountsOnceItsPhaseHasTime) {
  EXPECT_THAT(tracked({"mark 1 train", "enter 0 val 5:image", "leave 0 val", "enter 0 save 1:file",
                       "leave 0 save", "mark 1 val 5:image"}),
              ElementsAre("train", "", "", "", "", "val work:val work:val"));
}

TEST(PhaseTracker, AnErrorCutsShortEachPhaseThatItLeaves) {
  EXPECT_THAT(tracked({"enter - epoch", "enter - step", "abandon - step", "abandon - epoch"}),
              ElementsAre("epoch", "epoch/step", "cut:step +epoch", "cut:epoch end"));
}

TEST(PhaseTracker, RanksInAnyOrderGiveEachEpochOnceAndAllTheWork) {
  std::mt19937 random(18);
  for (int round = 0; round < 500; ++round) {
    constexpr int kEpochs = 6;
    const bool uses_blocks = round % 2 == 0;
    std::vector<int> sent(1 + random() % 4);
    PhaseTracker tracker;
    int entries = 0;
    double work = 0;
    for (size_t left = sent.size() * kEpochs * (uses_blocks ? 2 : 1); left > 0;) {
      const size_t rank = random() % sent.size();
      if (sent[rank] == kEpochs * (uses_blocks ? 2 : 1)) continue;
      --left;
      std::string kind = sent[rank]++ % 2 == 0 ? "enter" : "leave";
      if (!uses_blocks) kind = "mark";
      for (const auto& fact : tracker.take({kind, "", std::to_string(rank), "10:image", "epoch"})) {
        entries += in_brief(fact) == "epoch" ? 1 : 0;
        work += in_brief(fact) == "work:epoch" ? 10 : 0;
      }
    }
    ASSERT_EQ(entries, kEpochs) << round;
    ASSERT_EQ(work, 10.0 * kEpochs * static_cast<double>(sent.size())) << round;
  }
}

TEST(SeriesThinner, KeepsTheCountTheEndsAndEachSecondsPeaksWithinItsRate) {
  std::mt19937 random(18);
  SeriesThinner thinner("loss");
  std::vector<Event> kept;
  std::vector<double> values(600000);
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = static_cast<double>(random() % 1000);
    if (i % 30000 == 12345) values[i] = i % 60000 == 12345 ? 5000 : -5000;
    thinner.add(Seconds(static_cast<double>(i) / 10000), values[i], kept);
  }
  thinner.flush(kept);
  const auto points =
      transformed(kept, [](const Event& event) { return std::get<Logged>(event.what); });
  double count = 0;
  for (const Logged& point : points) count += point.count.value_or(1);
  EXPECT_EQ(count, values.size());
  EXPECT_EQ(points.front().value, values.front());
  EXPECT_EQ(points.back().value, values.back());
  EXPECT_EQ(std::ranges::count(points, 5000, &Logged::value), 10);
  EXPECT_EQ(std::ranges::count(points, -5000, &Logged::value), 10);
  EXPECT_LE(points.size(), 2000 + 3 * 61);
  EXPECT_TRUE(std::ranges::is_sorted(kept, {}, &Event::time));
}

TEST(MetricScanner, PassesOnEveryMatchOnceWhereverTheOutputIsCut) {
  const std::string output =
      "loss=1.5\nx loss=22 "
      "loss=333\r\n\rloss=4e-2\r\x1b[1mloss=5\x1b[0m\nloss=nan\nloss=\n6\nloss=77";
  EXPECT_TRUE(rc::check([&] {
    std::vector<double> values;
    MetricScanner scanner({parse_metric_pattern("loss::lower:loss=\\s*([0-9.]+)")},
                          [&](const std::string&, double value) { values.push_back(value); });
    for (size_t at = 0; at < output.size();) {
      const size_t length = *rc::gen::inRange<size_t>(1, 60);
      scanner.scan(0, output.substr(at, length));
      if (*rc::gen::arbitrary<bool>()) scanner.scan(1, "progress\n");
      at += length;
    }
    RC_ASSERT(scanner.finish().at(0).value == 77);
    RC_ASSERT(values == std::vector<double>({1.5, 22, 333, 0.04, 5, 77}));
  }));
}

using JobMessages = Sandbox;

TEST_F(JobMessages, EveryMatchIsInTheSeriesTheExportAndTheReport) {
  const Result result = run("--metric 'loss:nat:lower:loss=(\\S+)' -- printf 'loss=%s\\n' 3 9 1 2");
  for (const auto& [key, value] :
       Named<double>{{"count", 4}, {"first", 3}, {"last", 2}, {"min", 1}, {"max", 9}})
    EXPECT_EQ(result.number("/series/loss/" + key), value) << key;
  EXPECT_EQ(sh("wattmark export r --csv - | grep ,series, | cut -d, -f12-").output,
            "loss,3,nat\nloss,9,nat\nloss,1,nat\nloss,2,nat\n");
  EXPECT_THAT(sh("wattmark show r").output,
              HasSubstr("the last of 4 values, from 3, lowest 1, highest 9"));
  ASSERT_EQ(sh("wattmark report r --output r.html").status, 0);
  EXPECT_THAT(read("r.html"), ::testing::ContainsRegex(R"("title": "loss".*"y": \[[^]]*9)"));
  EXPECT_EQ(result.size("/advice"), 0);
}

TEST_F(JobMessages, AFloodOfMatchesIsCountedAndKeepsItsPeak) {
  const Result result = run(
      "--metric 'n::lower:^(\\d+)$' -- sh -c 'seq 100000; echo 7654321; seq 100000' >/dev/null");
  EXPECT_EQ(result.number("/series/n/count"), 200001);
  EXPECT_EQ(result.number("/series/n/max"), 7654321);
  EXPECT_LT(read("r/events.jsonl").size(), 300000);
}

TEST_F(JobMessages, TheLiveStatusHasTheLatestValuesAndTheEpoch) {
  write("job.sh",
        "wattmark mark epoch; wattmark mark epoch; echo loss=0.25; workload await done yes");
  const int job = start("wattmark run --out r --metric 'loss::lower:loss=(\\S+)' -- sh job.sh");
  wait_for_text("r/events.jsonl", "logged");
  const int watcher = start(
      "tmux new -d -x 100 -y 10 'wattmark watch r'; until tmux capture-pane -p | tee seen | grep "
      "-q loss; do sleep 0.1; done; tmux kill-server");
  wait_for(watcher);
  EXPECT_THAT(read("seen"), AllOf(HasSubstr("epoch 2"), HasSubstr("loss 0.2500")));
  write("done", "yes");
  EXPECT_EQ(wait_for(job).status, 0);
}

TEST_F(JobMessages, APhaseCanBeEndedAndCanStateItsWork) {
  write("job.sh",
        "for i in 1 2 3; do wattmark mark epoch --work 500:image; sleep 0.05; wattmark mark --end; "
        "sleep 0.1; done");
  const Result result = run("-- sh job.sh");
  const std::string epoch = phase_named(result, "epoch");
  EXPECT_EQ(result.number(epoch + "/count"), 3);
  EXPECT_DOUBLE_EQ(result.number(epoch + "/metrics/time_per_unit/value"),
                   result.number(epoch + "/metrics/wall_time/value") / 1500);
  EXPECT_GE(result.number(phase_named(result, "(no phase)") + "/metrics/wall_time/value"), 0.3);
  expect_refusal("wattmark mark epoch --end", 2, "takes no NAME");
  expect_refusal("wattmark mark epoch --work 500", 2, "50000:image");
}

TEST_F(JobMessages, TheRankThatWattmarkItselfHasDoesNotHoldUpTheJobsRanks) {
  environment["SLURM_PROCID"] = "1";
  const Result result =
      run("-- sh -c 'wattmark mark job; for r in 4 5 4 5; do RANK=$r wattmark mark epoch; done'");
  EXPECT_EQ(result.number(phase_named(result, "epoch") + "/count"), 2);
}

TEST_F(JobMessages, AMarkFromOutsideReachesARunWhileItLasts) {
  const int job = start("wattmark run --out runs/r -- workload await done yes");
  wait_for_text("runs/r/events.jsonl", "trial_started");
  EXPECT_EQ(sh("stat -c %a runs/r/marks.tmp").output, "600\n");
  EXPECT_EQ(sh("wattmark mark warm --run runs/r && wattmark mark load --run runs").status, 0);
  write("done", "yes");
  wait_for(job);
  const Result result = show("runs/r");
  EXPECT_EQ(result.number(phase_named(result, "warm") + "/count"), 1);
  EXPECT_EQ(result.number(phase_named(result, "load") + "/count"), 1);
  expect_refusal("wattmark mark late --run runs/r", 2, "is not running");
  write("runs/r/marks.tmp", path("done").string());
  expect_refusal("wattmark mark late --run runs/r", 2, "does not answer");
  EXPECT_EQ(read("done"), "yes");
}

TEST_F(JobMessages, AForecastIsPlannedFromItsRunOrFromItsJson) {
  run("--price 0.3GBP -- sh -c 'for i in 1 2 3; do wattmark mark epoch; workload spin 0.05; done'");
  const Result forecast = json("wattmark forecast r --phase epoch --count 1000");
  for (const char* name : {"wall_time", "energy", "carbon", "energy_cost"})
    EXPECT_LE(forecast.number(strf("/metrics/{}/interval/0", name)), forecast.value(name));
  EXPECT_GT(forecast.value("wall_time"), 1000 * 0.05);
  for (const char* job : {"r --phase epoch --count 1000", "whole.json"}) {
    const Result plan =
        json(strf("wattmark forecast r --phase epoch --count 1000 --json >whole.json; wattmark "
                  "carbon plan {}",
                  job));
    EXPECT_DOUBLE_EQ(plan.number("/duration"), forecast.value("wall_time"));
    EXPECT_NEAR(plan.number("/energy"), forecast.value("energy"), 1e-6);
  }
  expect_refusal("wattmark forecast r --phase epoch", 2, "both --phase and --count");
}

}  // namespace
}  // namespace wattmark::test
