// The page of one run, on a phone, on paper and without a mouse.

#include "report/browser.hpp"
#include "store/journal_writer.hpp"

namespace wattmark::test {
namespace {

class BrowserOfARun : public Sandbox {
 protected:
  /// Six hours: a brief load, and then 40 epochs. GPU 0 is hot early and GPU 1 late. GPU 2 is never
  /// used, and is lost halfway. The job then fails.
  void write_training() {
    constexpr int kLength = 21600;
    NewFolder made({.exact = path("r")}, "");
    JournalWriter writer(made.start_run({.plan = {.name = "train", .interval = Seconds(10)}}));
    made.keep();
    const auto add = [&](double time, auto what) { writer.add_event({Seconds(time), what}); };
    GpusFound found;
    for (int i = 0; i < 3; ++i)
      found.gpus.push_back(
          {.index = i, .name = "H100 80GB HBM3", .power_limit = Watts(i == 0 ? 700 : 690)});
    add(0, found);
    add(0, TrialStarted{});
    add(0, Marked{"load"});
    for (int epoch = 0; epoch < 40; ++epoch) {
      add(400 + epoch * 530, Marked{"train"});
      add(400 + epoch * 530 + 525, Marked{"eval"});
      add(400 + epoch * 530 + 526, Logged{"loss", 3.0 / (1 + epoch)});
    }
    add(kLength / 2.0, GpuLost{2});
    add(kLength, TrialEnded{Status::failed, 1});
    add(kLength, RunEnded{Status::failed, 1});
    for (int time = 0; time <= kLength; time += 10) {
      for (int gpu = 0; gpu < (time < kLength / 2 ? 3 : 2); ++gpu) {
        const bool is_hot = time / 3600 == 1 + 3 * gpu;
        Reading reading(Seconds(time), gpu);
        reading.set(Channel::power, gpu == 2 ? 70.0 : 390.0);
        reading.set(Channel::utilization, gpu == 2 ? 0.0 : 20.0);
        reading.set(Channel::temperature, is_hot ? 88.0 : 50.0);
        reading.set(Channel::memory_clock, 2619e6);
        reading.set(Channel::clock_events, is_hot ? clock_event::kSoftwareThermal : 0.0);
        writer.add_reading(kGpuSampler, reading);
      }
    }
    writer.finish();
    write("r/stderr.log",
          "Traceback (most recent call last):\n  File \"train.py\", line 9\n    step()\n");
  }
};

TEST_F(BrowserOfARun, WorksOnAPhoneOnPaperAndByKeyboard) {
  write_training();
  ASSERT_EQ(sh("wattmark report r --output training.html").status, 0);
  const Result seen = checked_inspection(sh(inspection_of("training", "use_without_mouse.js")));

  EXPECT_EQ(seen.text("/spans/0"), "train");
  EXPECT_EQ(seen.text("/printedSpans/0"), "train");
  EXPECT_THAT(seen.text("/keyboard/label"), HasSubstr("GPU 2: 70 to 70 W"));
  EXPECT_THAT(seen.text("/keyboard/early/place"),
              ::testing::MatchesRegex("at 1 h 1[12] min [0-9]+ s, in train"));
  EXPECT_EQ(seen.text("/keyboard/early/values/2"), "70 W");
  EXPECT_EQ(seen.text("/keyboard/late/values/0"), "390 W");
  EXPECT_EQ(seen.text("/keyboard/late/values/2"), "");
  EXPECT_NEAR(seen.number("/keyboard/leastZoom"), 4, 0.01);
  EXPECT_NEAR(seen.number("/keyboard/mostZoomAfterEscape"), 1, 0.01);
  EXPECT_NEAR(seen.number("/pinched"), 3, 0.3);

  EXPECT_EQ(seen.text("/bands"), "GPU 0 | GPU 1 | GPU 2 lost");
  EXPECT_EQ(seen.text("/bandsOfOne"), "GPU 1 | GPU 2 lost");
  EXPECT_EQ(seen.text("/linesOfOne"), "GPU 1");
  EXPECT_THAT(
      show().message("gpu_throttled"),
      HasSubstr("from 59 min 55 s to 2 h 0 min on GPU 0, from 4 h 0 min to 5 h 0 min on GPU 1"));

  EXPECT_GT(seen.number("/limitsApart"), 0);
  EXPECT_GE(seen.number("/topOfUse"), 100);
  EXPECT_THAT(seen.text("/titles"),
              AllOf(::testing::StartsWith("loss,Power"), Not(HasSubstr("memory clock"))));
  EXPECT_EQ(seen.number("/rowNameAfterScrolling"), 0);
  EXPECT_THAT(read("training.html"), HasSubstr("line 9\n    step()"));
  EXPECT_THAT(sh("pdftotext training.pdf -").output,
              AllOf(HasSubstr("kWh"), Not(HasSubstr("zoom"))));
}

}  // namespace
}  // namespace wattmark::test
