#include <rapidcheck.h>

#include "results/results.hpp"
#include "store/journal_writer.hpp"
#include "store/summary_json.hpp"
#include "support/sandbox.hpp"

namespace wattmark::test {
namespace {

class Store : public Sandbox {
 protected:
  /// Two phases of 2 s on a GPU at 100 W and a CPU at 10 W.
  RunFolder write_run(const std::string& name = "job") {
    NewFolder folder({.exact = path("r")}, "");
    RunFolder run = folder.start_run({.plan = {.name = name}});
    folder.keep();
    JournalWriter writer(run);
    writer.add_event({Seconds(0), GpusFound{.gpus = {{.uuid = "GPU-1"}}}});
    writer.add_event({Seconds(0), DevicesFound{.devices = {{.id = "package-0"}}}});
    writer.add_event({Seconds(0), TrialStarted{}});
    writer.add_event({Seconds(2), Marked{"second half"}});
    writer.add_event({Seconds(4), TrialEnded{.exit_code = 0}});
    writer.add_event({Seconds(4), RunEnded{.exit_code = 0}});
    for (int second = 0; second <= 4; ++second) {
      Reading reading(Seconds(second), 0);
      reading.set(Channel::energy, 10.0 * second);
      writer.add_reading(kCpuSampler, reading);
      reading.set(Channel::energy, 100.0 * second);
      reading.set(Channel::power, 100);
      writer.add_reading(kGpuSampler, reading);
    }
    writer.finish();
    return run;
  }
};

TEST_F(Store, AJournalCutAtAnyByteOpensAndIsNeverWronglyWhole) {
  const RunFolder run = write_run();
  ASSERT_EQ(load_run(run).results["energy"]->value, 440);
  for (const Path& file :
       {run.events(), run.samples_of(kGpuSampler), run.samples_of(kCpuSampler)}) {
    const std::string whole = read_file(file, 1 << 20);
    for (size_t size = whole.size(); size-- > 0;) {
      std::filesystem::resize_file(file, size);
      const Summary summary = load_run(run);
      const Metric* energy = summary.results["energy"];
      ASSERT_TRUE(energy == nullptr || energy->value == 440 ||
                  (energy->partial && energy->value < 440))
          << file << " cut to " << size;
      ASSERT_EQ(summary.status, file == run.events() ? Status::interrupted : Status::ok);
    }
    replace_file(file, whole);
  }
}

TEST_F(Store, DamagedLinesAreLeftOutWithAWarning) {
  write_run();
  sh("sed -i '3s/,/,x/' r/samples.csv; sed -i '2i {\"time\": [' r/events.jsonl");
  EXPECT_EQ(show().value("energy"), 440);
  EXPECT_THAT(show().codes(), ElementsAre("journal_damaged", "journal_damaged"));
}

TEST_F(Store, WhatALaterReleaseAddsIsPassedOver) {
  write_run();
  sh(R"(sed -i '1s/$/,future/; 2,$s/$/,7/' r/samples.csv; echo '{"time": 1, "event": "future"}' >>r/events.jsonl)");
  EXPECT_EQ(show().value("energy"), 440);
  EXPECT_THAT(show().codes(), IsEmpty());
}

TEST_F(Store, ANewerFormatAndABrokenHeaderAreRefusedByName) {
  write_run();
  expect_refusal(R"(sed -i 's/"format": 1/"format": 2/' r/run.json; wattmark show r)", 2,
                 "Use a newer wattmark");
  expect_refusal("truncate -s 50 r/run.json; wattmark show r", 2,
                 "r/run.json: it is damaged or cut short");
}

// The folder is never to be rewritten. Its GPU was the stand-in, at a steady 100 W.
TEST_F(Store, ARunOfFormatOneOpensWhole) {
  const Result result = show(strf("'{}/tests/store/format-1'", source_folder()));
  EXPECT_EQ(result.text("/status"), "ok");
  EXPECT_EQ(result.size("/metrics/wall_time/values"), 2U);
  EXPECT_NEAR(result.value("gpu_energy"), 100 * result.value("wall_time"), 1);
  EXPECT_EQ(result.value("rate"), 5);
  EXPECT_EQ(result.text("/phases/0/name"), "work");
  EXPECT_EQ(result.number("/carbon_source/intensity"), 120);
  EXPECT_THAT(result.codes(), IsEmpty());
}

TEST_F(Store, ASummarySurvivesItsJson) {
  const std::string json = to_json(load_run(write_run()));
  EXPECT_EQ(to_json(summary_from_json(json)), json);
}

TEST_F(Store, AnyBytesInANameGiveValidJson) {
  EXPECT_EQ(Result(to_json(Summary{.name = "a\"\\\n\033\u00E9\xFF"})).text("/name"),
            "a\"\\\n\033\u00E9\uFFFD");
  EXPECT_TRUE(rc::check([](const std::string& name) {
    RC_ASSERT(Result(to_json(Summary{.name = name})).has("/name"));
  }));
}

TEST(SampleRows, KeepSixDecimals) {
  EXPECT_TRUE(rc::check([] {
    const double value = static_cast<double>(*rc::gen::inRange<int64_t>(-4e14, 4e14)) / 1e6;
    Reading reading(Seconds(1.9999999), Reading::kHost);
    reading.set(Channel::host_busy, value);
    std::string row;
    SampleColumns({Channel::energy, Channel::host_busy}).append_row(reading, row);
    row.pop_back();
    const Reading again =
        SampleColumns({Channel::energy, Channel::host_busy}).parse_row(row).value();
    RC_ASSERT(again[Channel::host_busy] == value);
    RC_ASSERT(again.time == Seconds(2) && again.device == Reading::kHost &&
              !again.has(Channel::energy));
  }));
}

}  // namespace
}  // namespace wattmark::test
