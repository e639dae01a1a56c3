// Totals say what they add up, what they assume, and how much of them is estimated.

#include "support/sandbox.hpp"
#include "support/stored_run.hpp"

namespace wattmark::test {
namespace {

using ::testing::ContainsRegex;

class Totals : public Sandbox {
 protected:
  Totals() { environment["COLUMNS"] = "400"; }
};

TEST_F(Totals, RowsWithRepeatsAddUp) {
  store_run(path("s/a"),
            {.trials = {{.seconds = 10, .is_warmup = true}, {.seconds = 10}, {.seconds = 10}}});
  store_run(path("s/b"), {.start = 100, .trials = {{.seconds = 10}}});
  const std::string list = sh("wattmark list s").output;
  EXPECT_THAT(list, ContainsRegex("Trials +Mean time +Total energy"));
  EXPECT_THAT(list, ContainsRegex("s/a .* 3 +10.0 s +12.0 kJ"));
  EXPECT_THAT(list, ContainsRegex("s/b .* 1 +10.0 s +4.00 kJ"));
  EXPECT_THAT(list, HasSubstr("Total: 16.0 kJ"));
  EXPECT_EQ(sh("wattmark export s --csv /dev/stdout | awk -F, '$12 == \"energy_total\" {sum += "
               "$13} END {print sum}'")
                .output,
            "16000\n");
}

TEST_F(Totals, SayWhyRunsThatOverlapDoNotAddUp) {
  for (const char* name : {"a", "b"}) store_run(path("s") / name, {.name = name});
  EXPECT_THAT(sh("wattmark list s").output, ContainsRegex("Total: 24.0 kJ.*add up to 48.0 kJ"));
}

TEST_F(Totals, NameMixedAssumptionsAndWhatEachCovers) {
  store_run(path("s/a"), {.trials = {{.seconds = 30}},
                          .plan = R"("costing": {"price": {"per_kwh": 0.25, "currency": "GBP"}})"});
  store_run(
      path("s/b"),
      {.start = 100,
       .trials = {{.seconds = 10}},
       .carbon_source = R"({"source": "fixed:50", "basis": "", "intensity": 50, "pue": 1.5})"});
  EXPECT_THAT(show("s").codes(), ElementsAre("assumptions_differ"));
  const std::string message = show("s").text("/warnings/0/message");
  EXPECT_THAT(
      message,
      HasSubstr("fixed:200 for 1 run (75% of the energy); fixed:50 for 1 run (25% of the energy)"));
  EXPECT_THAT(message, HasSubstr("PUE: 1 for 1 run (75% of the energy); 1.5 for 1 run"));
  EXPECT_THAT(
      message,
      HasSubstr("0.25 GBP per kWh for 1 run (75% of the energy); none, and so no cost, for 1 run"));
  for (const char* script : {"wattmark list s", "wattmark report s --output s.md; cat s.md"})
    EXPECT_THAT(sh(script).output, ContainsRegex("mix assumptions")) << script;
  sh("rm -r s/b");
  EXPECT_THAT(show("s").codes(), IsEmpty());
}

TEST_F(Totals, GiveTheEstimatedShare) {
  // Two busy CPUs are taken to draw 7 W.
  store_run(path("s/gpu"), {.gpus = {{.watts = 693}}, .cpu_watts = 0});
  store_run(path("s/cpu"), {.name = "other", .start = 100, .gpus = {}, .cpu_watts = 0});
  const Result run = show("s/gpu");
  EXPECT_NEAR(run.number("/metrics/energy/estimated_share"), 0.01, 1e-9);
  EXPECT_EQ(run.source("energy"), "estimated");
  EXPECT_EQ(show("s/cpu").number("/metrics/energy/estimated_share"), 1);
  EXPECT_NEAR(show("s").number("/metrics/energy/estimated_share"), 14.0 / 707, 1e-9);
  EXPECT_THAT(sh("wattmark show s/gpu").output, HasSubstr("1% of it estimated"));
  const std::string page = sh("wattmark report s --output s.md; cat s.md").output;
  EXPECT_THAT(page, HasSubstr("2% of it estimated"));
  EXPECT_THAT(page, Not(HasSubstr("with no sensor")));
}

TEST_F(Totals, AnIntervalStopsAtZero) {
  store_run(path("r"), {.trials = {{.rate = 400}, {.rate = 700}}});
  EXPECT_EQ(show().number("/metrics/events_per_second/interval/0"), 0);
  EXPECT_THAT(sh("wattmark show r").output, HasSubstr("550/s (0 to 2456/s)"));
}

TEST_F(Totals, EveryStarHasItsFootnoteAndNothingElseDoes) {
  store_run(path("s/a"), {.gpus = {{.lost_at = 30}}});
  store_run(path("s/b"), {.start = 100});
  for (const char* script : {"show s/a", "show s/a --all", "list s", "compare s/a s/b",
                             "report s --output p.md; cat p.md"})
    EXPECT_THAT(sh(strf("wattmark {}", script)).output, HasSubstr("* partial: ")) << script;
  run("--metric 'action:J*s:lower:(\\d+)' -- echo 5");
  EXPECT_THAT(sh("wattmark show r --all; wattmark report r --output p.md; cat p.md").output,
              Not(HasSubstr("* partial")));
}

}  // namespace
}  // namespace wattmark::test
