#include "support/made_up_sets.hpp"
#include "support/sandbox.hpp"

namespace wattmark::test {
namespace {

class Footprint : public Sandbox {
 protected:
  Footprint() { store_project(path("s")); }

  // a and b cover 1,350 s at 400 W, and c 450 s. d has two GPUs at 100 W and an estimate of 7 W for
  // 900 s, and e 100 W for 360 s.
  static constexpr double kInFrance = 207 * 900;
  static constexpr double kEnergy = 400 * (1350 + 450) + kInFrance + 100 * 360;
  static constexpr double kCarbon = ((kEnergy - kInFrance) * 200 + kInFrance * 50 * 1.5) / 3.6e6;

  void store_odd_text(const std::string& text) {
    store_run(
        path("odd/a"),
        {.carbon_source = strf(
             R"({{"source": "country:XX", "place": "{}", "intensity": 9, "pue": 1, "is_average": true}})",
             text),
         .provenance = strf(R"("tags": {{"training_type": "{}"}})", text),
         .gpu_model = text});
  }
};
using RootFootprint = Footprint;

TEST_F(Footprint, ItsFiguresAreTheSetsTotalsWithEachSensorCountedOnce) {
  const Result stated = json("wattmark statement s s/a ./s/");
  EXPECT_NEAR(stated.number("/energy"), kEnergy, 1);
  EXPECT_NEAR(stated.number("/carbon"), kCarbon, 1e-3);
  EXPECT_EQ(stated.number("/energy"), show("s").value("energy"));
  EXPECT_EQ(stated.number("/carbon"), json("wattmark list s").value("carbon"));
  EXPECT_NEAR(stated.number("/gpu_hours"), 1, 1e-9);
  EXPECT_NEAR(stated.number("/gpu_hours_by_model/Tesla T4"), 0.5, 1e-9);
  EXPECT_NEAR(stated.number("/failed_share"), 400 * 450 / kEnergy, 1e-6);
  EXPECT_NEAR(stated.number("/estimated_share"), 7 * 900 / kEnergy, 1e-6);
  EXPECT_NEAR(stated.number("/measured_share") + stated.number("/estimated_share"), 1, 1e-9);
}

TEST_F(Footprint, ACopyOfARunCountsOnce) {
  sh("cp -r s backup");
  const Result stated = json("wattmark statement backup s");
  EXPECT_NEAR(stated.number("/energy"), kEnergy, 1);
  EXPECT_EQ(stated.number("/runs"), 5);
  EXPECT_THAT(stated.codes(), ElementsAre("run_copied"));
}

TEST_F(Footprint, TheParagraphHasEveryFigureAndAssumption) {
  const Result stated = json("wattmark statement s");
  for (const char* part :
       {"5 runs from 2024-06-01 to 2024-09-02 used 0.262 kWh", "45.9 g CO2e", "1.00 GPU-hours",
        "0.500 on Tesla T4", "19% went on 1 run that failed", "99.3% was measured",
        "0.7% was estimated",
        "50.0 g CO2e/kWh, Ember's yearly average for France (life cycle), for 20%", "1.5 for 20%",
        "leave out main memory, fans"})
    EXPECT_THAT(stated.text("/text"), HasSubstr(part));
  EXPECT_THAT(stated.text("/text"), HasSubstr(stated.text("/assumptions/1")));
  EXPECT_EQ(sh("wattmark statement s").output, stated.text("/text") + '\n');
}

TEST_F(Footprint, ItCanBeOfOneUserOrOnePeriod) {
  EXPECT_NEAR(json("wattmark statement s --where user=ada --since 2024-07").number("/energy"),
              400 * 450 + 100 * 360, 1);
  expect_refusal("wattmark statement s --where usr=ada", 2, "Did you mean 'user'?");
  expect_refusal("wattmark statement s --style word", 2, "model-card");
  expect_refusal("wattmark statement", 2, "no runs in wattmark-results");
}

TEST_F(Footprint, AGapInTheRecordMakesItALowerBound) {
  store_run(path("s/killed"), {.start = 9e6, .has_ended = false});
  write("s/a/run.json", "{");
  const Result stated = json("wattmark statement s");
  EXPECT_THAT(stated.text("/text"),
              AllOf(HasSubstr("used at least"), HasSubstr("1 run that did not finish"),
                    HasSubstr("1 further run that cannot be read")));
}

TEST_F(Footprint, UsersTextStaysTextInLatex) {
  store_odd_text(R"(\\input{/etc/passwd} 5% a_b & #1 $x^2$ ~ <|> \" `` a--b\nc)");
  EXPECT_THAT(
      sh("wattmark statement odd --style latex").output,
      AllOf(
          HasSubstr(
              R"(\textbackslash{}input\{/etc/passwd\} 5\% a\_b \& \#1 \$x\textasciicircum{}2\$ \textasciitilde{} )"
              R"(\textless{}\textbar{}\textgreater{} \texttt{\char34} \textasciigrave{}\textasciigrave{} a-{}-b\textbackslash{})"),
          HasSubstr(R"(CO\textsubscript{2}e)"), HasSubstr(R"(100\% was measured)")));
}

TEST_F(RootFootprint, AModelCardIsYamlInWhichUsersTextStaysText) {
  store_odd_text(R"(a: {b} # \"c\" !!python/object \\ 'é' \ud83d\ude00)");
  const auto card_of = [&](const char* set) {
    return Result(
        sh(strf("wattmark statement {} --style model-card | /usr/bin/python3 -c "
                "'import json, sys, yaml; print(json.dumps(yaml.safe_load(sys.stdin.buffer)))'",
                set))
            .output);
  };
  const Result card = card_of("odd");
  for (const char* key : {"geographical_location", "training_type"})
    EXPECT_EQ(card.text(strf("/co2_eq_emissions/{}", key)),
              "a: {b} # \"c\" !!python/object \\ 'é' \U0001F600");
  EXPECT_NEAR(card_of("s").number("/co2_eq_emissions/emissions"), kCarbon, 1e-3);
  sh("wattmark run --out tiny -- true");
  EXPECT_LT(card_of("tiny").number("/co2_eq_emissions/emissions"), 1e-3);
}

}  // namespace
}  // namespace wattmark::test
