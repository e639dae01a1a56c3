// The main screens, made from stored runs with fixed figures and compared with the files in
// golden/.
//
// After a deliberate change, `REWRITE_GOLDEN=1 scripts/test -R Screens` writes those files anew.
// Read the difference before you commit it. The comments here give the figures that they must show.

#include <cstdlib>
#include <fstream>

#include "present/live_view.hpp"
#include "store/journal_reader.hpp"
#include "support/sandbox.hpp"
#include "support/stored_run.hpp"

namespace wattmark::test {
namespace {

class Screens : public Sandbox {
 protected:
  Screens() { environment["COLUMNS"] = "100"; }

  void store(const std::string& folder, const StoredRun& run) const {
    store_run(path(folder), run);
  }

  /// Each command, what it printed, and its exit status unless that is 0.
  std::string transcript(const std::vector<std::string>& commands) {
    std::string text;
    for (const std::string& command : commands) {
      const Finished finished = sh(command + " 2>&1");
      text += strf("{}$ {}\n{}", text.empty() ? "" : "\n", command, finished.output);
      if (finished.status != 0) text += strf("[exit status {}]\n", finished.status);
    }
    return text;
  }

  static void expect_golden(const std::string& name, const std::string& text) {
    const Path file = strf("{}/tests/present/golden/{}.txt", source_folder(), name);
    if (std::getenv("REWRITE_GOLDEN") != nullptr) std::ofstream(file) << text;
    EXPECT_EQ(read_file(file, 1 << 20), text) << "If that is intended, set REWRITE_GOLDEN=1.";
  }

  static StoredEvent mark_at(double time, const std::string& name) {
    return {time, strf(R"("event": "marked", "name": "{}")", name)};
  }

  /// Three trials of 10 s, which give that rate, and 0.2% more and less.
  static StoredRun benchmark(const std::string& name, double rate,
                             const std::string& host = "node1") {
    return {
        .name = name,
        .host = host,
        .trials = {{10, rate * 0.998}, {10, rate}, {10, rate * 1.002}},
        .events = {{10, R"("event": "described", "tool": {"name": "tool", "version": "1.0"}, )"
                        R"("parameters": {"threads": "2"}, "headline": ["events_per_second"])"}},
        .plan = strf(R"("benchmark": "{}")", name)};
  }

  /// Four trials, whose lengths have that mean and a standard deviation of 0.816 s.
  static StoredRun repeated(double seconds, double watts = 300) {
    return {.gpus = {{.watts = watts}},
            .trials = {{seconds - 1}, {seconds}, {seconds}, {seconds + 1}}};
  }
};

TEST_F(Screens, Summary) {
  // 400 W for 60 s are 24 kJ or 6.67 Wh, which make 1.33 g at 200 g/kWh.
  store("r", {});
  expect_golden("summary", transcript({"wattmark show r", "COLUMNS=40 wattmark show r"}));
}

TEST_F(Screens, SummaryWithoutSensors) {
  // 120 s of CPU time at 3.5 W are 420 J.
  store("r", {.gpus = {}, .cpu_watts = 0});
  expect_golden("summary-without-sensors", transcript({"wattmark show r"}));
}

TEST_F(Screens, SummaryWithWarnings) {
  store("r",
        {.gpus = {{.hot_from = 19}},
         .trials = {{.exit_code = 3}},
         .gpu_events = {{30, R"("event": "xid", "gpu": 0, "xid": 79)"},
                        {31, R"("event": "stranger", "gpu": 0, "pid": 4242, "name": "python")"}}});
  expect_golden("summary-with-warnings", transcript({"wattmark show r"}));
}

TEST_F(Screens, SummaryOfPartialData) {
  // The GPUs give 300 W for 60 s and for 20 s, which are 24 kJ.
  store("lost", {.gpus = {{}, {.lost_at = 20}}});
  store("killed", {.has_ended = false});
  store("brief", {.trials = {{0.02}}});
  expect_golden("summary-of-partial-data",
                transcript({"wattmark show lost", "wattmark show killed", "wattmark show brief"}));
}

TEST_F(Screens, SummaryOfSeveralGpus) {
  // 1600 W for 60 s are 96 kJ.
  store("r", {.gpus = {{.watts = 250}, {.watts = 350}, {.watts = 450}, {550, false}}});
  expect_golden("summary-of-several-gpus",
                transcript({"wattmark show r", "COLUMNS=50 wattmark show r"}));
}

TEST_F(Screens, SummaryOfPhases) {
  // Phases of 5, 10, 40 and 5 s, at 400 W.
  store("r", {.events = {mark_at(5, "load"), mark_at(15, "train"), mark_at(55, "save")}});
  expect_golden("summary-of-phases", transcript({"wattmark show r"}));
}

TEST_F(Screens, SummaryOfRepeats) {
  // Three trials count. With Student's t of 4.303, their time is 60 +/- 2.48 s and their rate is
  // 500 +/- 24.8. All five trials take 260 s and 104 kJ.
  store("r", {.trials = {{.seconds = 70, .rate = 400, .is_warmup = true},
                         {59, 510},
                         {.seconds = 10, .exit_code = 1},
                         {60, 500},
                         {61, 490}},
              .plan = R"("work": {"amount": 1000, "unit": "image"})"});
  expect_golden("summary-of-repeats",
                transcript({"wattmark show r", "LANG=C.UTF-8 wattmark show r"}));
}

TEST_F(Screens, SummaryOfCarbon) {
  // 1 kW for an hour, at a PUE of 1.2. The half hours give 60 g and 180 g, and the hour costs 0.30.
  StoredRun run{
      .gpus = {{.watts = 450}, {.watts = 450}},
      .trials = {{3600}},
      .carbon_source =
          R"({"source": "gb:London", "place": "London", "basis": "generation only", "pue": 1.2,
              "varies": true, "emissions": "generation"})",
      .plan = R"("costing": {"price": {"per_kwh": 0.25, "currency": "GBP"}})"};
  const auto add_slot = [&](int begin, int intensity) {
    run.events.push_back(
        {0, strf(R"("event": "grid_read", "slots": [{{"unix_begin": {}, "unix_end": {}, )"
                 R"("intensity": {}, "kind": "forecast", "emissions": "generation"}}])",
                 begin, begin + 1800, intensity)});
  };
  add_slot(1717200000, 100);
  store("half", run);
  add_slot(1717201800, 300);
  store("whole", run);
  expect_golden("summary-of-carbon", transcript({"wattmark show whole", "wattmark show half"}));
}

TEST_F(Screens, Details) {
  store("r", {.gpus = {{}, {.watts = 500}}});
  expect_golden("details", transcript({"wattmark show r --all"}));
}

TEST_F(Screens, BenchTable) {
  // Each interval is 4.303 x 0.2% / sqrt(3), or 0.5%. A trial takes 4 kJ.
  store("s/1", benchmark("cpu", 2000));
  StoredRun hot = benchmark("render", 50);
  hot.start = 100;
  hot.gpus[0].hot_from = 0;
  store("s/2", hot);
  store("s/3", {.name = "disk",
                .start = 200,
                .trials = {{.seconds = 1, .exit_code = 1}},
                .events = {{1, R"("event": "notice", "code": "benchmark_failed", )"
                               R"("message": "No result: the disk is full.")"}},
                .plan = R"("benchmark": "disk")"});
  expect_golden("bench-table", transcript({"wattmark show s"}));
}

TEST_F(Screens, SetSummary) {
  // On node1 two runs overlap, and cover 90 s at 400 W between them. With node2 that makes 60 kJ.
  store("s/a", {});
  store("s/b", {.name = "evaluate", .start = 30});
  store("s/c", {.host = "node2", .start = 40});
  expect_golden("set-summary", transcript({"wattmark show s"}));
}

TEST_F(Screens, List) {
  store("wattmark-results/first", {});
  store("wattmark-results/failed", {.start = 3600, .trials = {{.seconds = 5, .exit_code = 1}}});
  store("wattmark-results/killed", {.name = "evaluate", .start = 86400, .has_ended = false});
  expect_golden("list", transcript({"wattmark list", "COLUMNS=60 wattmark list"}));
}

TEST_F(Screens, LiveView) {
  store("r", {.gpus = {{}, {.watts = 650, .hot_from = 70}, {.lost_at = 65}},
              .trials = {{60}, {30}},
              .events = {mark_at(80, "epoch 2")},
              .has_ended = false});
  const RunFolder folder{path("r")};
  LiveView view(read_header(folder));
  JournalReader(folder).read_new(view);
  // 950 W now. In all, 1050 W for 90 s and 300 W for 65 s are 114 kJ and 6.33 g.
  std::string text;
  const auto draw = [&](const Style& style, size_t rows) {
    text += strf("{}{} columns, {} rows:\n", text.empty() ? "" : "\n", style.width, rows);
    for (const std::string& line : view.lines(Seconds(90), style, rows)) text += line + '\n';
  };
  draw({.width = 80, .unicode = true}, 9);
  draw({.width = 50}, 3);
  expect_golden("live-view", text);
}

TEST_F(Screens, Compare) {
  // 20% more time, and at 300 W against 400 W, 10% less energy.
  store("base", repeated(60));
  StoredRun slower = repeated(72, 200);
  slower.driver = "595.10";
  store("new", slower);
  expect_golden("compare", transcript({"wattmark compare base new"}));
}

TEST_F(Screens, CompareSets) {
  // The ratios are 2 and 0.72, whose geometric mean is 1.2.
  store("old/cpu", benchmark("cpu", 1000));
  store("old/render", benchmark("render", 50));
  store("new/cpu", benchmark("cpu", 2000, "node2"));
  store("new/render", benchmark("render", 36, "node2"));
  expect_golden("compare-sets", transcript({"wattmark compare old new"}));
}

TEST_F(Screens, Gate) {
  store("base", repeated(60));
  store("same", repeated(60));
  store("slow", repeated(72));
  store("once", {});
  expect_golden("gate", transcript({"wattmark gate base same", "wattmark gate base slow",
                                    "wattmark gate base once"}));
}

TEST_F(Screens, Outliers) {
  for (const char* host : {"node1", "node2", "node4", "node5"})
    store(strf("s/{}/render", host), benchmark("render", 100, host));
  const std::string before = transcript({"wattmark outliers s"});
  StoredRun hot = benchmark("render", 80, "node3");
  hot.gpus[0].hot_from = 0;
  hot.driver = "535.54.03";
  store("s/node3/render", hot);
  expect_golden("outliers", before + '\n' + transcript({"wattmark outliers s"}));
}

}  // namespace
}  // namespace wattmark::test
