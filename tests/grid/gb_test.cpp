#include "grid/carbon_source.hpp"
#include "support/carbon_sandbox.hpp"

namespace wattmark::test {
namespace {

class RecordedGb : public CarbonSandbox {
 protected:
  void SetUp() override {
    if (shared_data().empty()) GTEST_SKIP() << "the recordings are not at hand";
  }
  void replay(const std::string& name) {
    reply_with(read_file(shared_data() / "carbon" / name, 1 << 20));
  }
};

TEST_F(RecordedGb, TheWorkedExampleIsChargedSlotBySlot) {
  replay("gb_regionid_range.json");
  write_log("2020-01-01 00:15", 3600);
  const Result result = show("log.csv --carbon gb:London");
  EXPECT_NEAR(result.value("carbon"), 212.25, 1e-9);
  EXPECT_NEAR(result.value("carbon_intensity"), 212.25, 1e-9);
  EXPECT_EQ(result.text("/carbon_source/basis"), "generation only; forecast");
  EXPECT_EQ(result.size("/carbon_slots"), 3);
  EXPECT_THAT(result.codes(), IsEmpty());
}

TEST_F(RecordedGb, EveryShapeOfReplyReads) {
  for (const auto& [file, place, start, grams] :
       std::vector<std::tuple<std::string, std::string, std::string, double>>{
           {"gb_national_current.json", "national", "2021-04-30 22:30", 255},
           {"gb_national_range.json", "national", "2020-01-01 00:00", 182},
           {"gb_postcode_current.json", "EN2", "2021-04-30 22:30", 309},
           {"gb_regionid_current.json", "London", "2021-04-30 22:30", 210},
           {"gb_regional_all_current.json", "London", "2021-04-30 22:30", 210},
           {"gb_regional_all_current.json", "north_scotland", "2021-04-30 22:30", 300},
           {"gb_regionid_range.json", "13", "2019-12-31 23:30", 199}}) {
    replay(file);
    write_log(start, 1800, 2000);
    const Result result = show("log.csv --carbon gb:" + place);
    EXPECT_NEAR(result.value("carbon"), grams, 1e-9) << file;
    EXPECT_THAT(result.codes(), IsEmpty()) << file;
  }
}

TEST_F(RecordedGb, LondonsZeroBesideGasIsDoubtedAndNotRecommended) {
  replay("gb_regionid_range.json");
  write_log("2020-01-01 19:30", 1800);
  EXPECT_THAT(show("log.csv --carbon gb:London").message("carbon_doubtful"),
              HasSubstr("2020-01-01 19:30 UTC, 0 g/kWh contradicts a mix of 99.9% gas"));
  const Result plan = json(
      "wattmark carbon plan --power 2kW --duration 30m --carbon gb:London --from 2020-01-01T12:00Z "
      "--within 11h");
  EXPECT_GT(plan.number("/best/carbon"), 100);
  EXPECT_THAT(plan.codes(), Contains("carbon_doubtful"));
}

class Gb : public CarbonSandbox {
 protected:
  static std::string slot(const std::string& from, const std::string& to, const std::string& rest) {
    return strf(R"({{"from": "2024-06-01T{}Z", "to": "2024-06-01T{}Z", "intensity": {}}})", from,
                to, rest);
  }
  /// A kilowatt-hour in the first half hour of 2024-06-01.
  Result charged(const std::string& place, const std::string& reply) {
    reply_with(reply);
    write_log("2024-06-01 00:00", 1800, 2000);
    return show("log.csv --carbon gb:" + place);
  }
};

TEST_F(Gb, ARegionComesAsAnObjectAListOrOneOfMany) {
  const std::string region =
      strf(R"({{"regionid": 13, "data": [{}]}})", slot("00:00", "00:30", R"({"forecast": 70})"));
  EXPECT_DOUBLE_EQ(charged("London", strf(R"({{"data": {}}})", region)).value("carbon"), 70);
  EXPECT_DOUBLE_EQ(charged("London", strf(R"({{"data": [{}]}})", region)).value("carbon"), 70);
  EXPECT_DOUBLE_EQ(
      charged("London", R"({"data": [{"from": "2024-06-01T00:00Z", "to": "2024-06-01T00:30Z",
    "regions": [{"regionid": 13, "intensity": {"forecast": 70}},
                {"regionid": 14, "intensity": {"forecast": 5}}]}]})")
          .value("carbon"),
      70);
  EXPECT_THAT(charged("Wales", strf(R"({{"data": {}}})", region)).text("/absent/carbon"),
              HasSubstr("another region"));
}

TEST_F(Gb, AnActualFigureBeatsTheForecastUnlessItIsNull) {
  for (const auto& [actual, grams, kind] :
       {std::tuple("90", 90, "actual"), {"0", 0, "actual"}, {"null", 70, "forecast"}}) {
    const Result result =
        charged("national",
                strf(R"({{"data": [{}]}})",
                     slot("00:00", "00:30", strf(R"({{"forecast": 70, "actual": {}}})", actual))));
    EXPECT_DOUBLE_EQ(result.value("carbon"), grams);
    EXPECT_EQ(result.text("/carbon_slots/0/kind"), kind);
    EXPECT_EQ(result.text("/carbon_slots/0/emissions"), "generation");
  }
}

TEST_F(Gb, ZeroIsRealBesideWindAndDoubtedBesideAFuel) {
  for (const std::string fuel : {"wind", "gas", "coal", "biomass"}) {
    const Result result = charged(
        "1", strf(R"({{"data": {{"data": [{}]}}}})",
                  slot("00:00", "00:30",
                       strf(R"({{"forecast": 0}}, "generationmix": [{{"fuel": "{}", "perc": 99}}])",
                            fuel))));
    EXPECT_EQ(result.value("carbon"), 0);
    EXPECT_EQ(result.message("carbon_doubtful").empty(), fuel == "wind");
  }
}

TEST_F(Gb, ASlotThatComesTwiceCountsOnce) {
  const std::string first = slot("00:00", "00:30", R"({"forecast": 70})");
  EXPECT_THAT(charged("national", strf(R"({{"data": [{0}, {0}]}})", first)).codes(), IsEmpty());
  const Result result = charged("national", strf(R"({{"data": [{}, {}]}})", first,
                                                 slot("00:00", "00:30", R"({"forecast": 80})")));
  EXPECT_DOUBLE_EQ(result.value("carbon"), 80);
  EXPECT_THAT(result.message("carbon_doubtful"), HasSubstr("both 70 and 80"));
}

TEST_F(Gb, AReplyThatLagsByASlotIsNotStretched) {
  const Result result = charged("national", R"({"data": [{"from": "2024-05-31T23:30Z",
    "to": "2024-06-01T00:00Z", "intensity": {"forecast": 70}}]})");
  EXPECT_THAT(result.text("/absent/carbon"), HasSubstr("no figure for 2024-06-01 00:00 UTC"));
}

TEST_F(Gb, EmptyAndBrokenRepliesLeaveCarbonAbsentAndAreNotCached) {
  for (const std::string& reply : std::vector<std::string>{
           "{}", "null", "", R"({"data": null})", R"({"data": []})", "<html>Sign in</html>",
           R"({"data": [{"from")", std::string(100000, '['),
           R"({"error": {"code": "400 Bad Request", "message": "no"}})",
           strf(R"({{"data": [{}]}})",
                slot("00:00", "00:30", R"({"forecast": -5, "actual": 13579})"))}) {
    const Result result = charged("national", reply);
    EXPECT_DOUBLE_EQ(result.value("energy"), 3.6e6);
    EXPECT_FALSE(result.has("/metrics/carbon")) << reply.substr(0, 50);
    EXPECT_THAT(result.codes(), ElementsAre("carbon_incomplete"));
    EXPECT_THAT(names_in(path(".cache/wattmark")), IsEmpty());
  }
}

TEST_F(Gb, AnErrorsOwnWordsAreGiven) {
  write_log("2024-06-01 00:00", 600);
  for (const int status : {400, 500}) {
    serve(strf("status {}", status));
    EXPECT_THAT(show("log.csv --carbon gb:London").text("/absent/carbon"),
                HasSubstr(strf("answered {} (as told)", status)));
  }
}

TEST_F(Gb, TheSlotThatHoldsTheEndIsThereAndTheOneBeforeTheStartIsNot) {
  serve();
  write_log("2024-06-01 23:00", 2700);
  const Result result = show("log.csv --carbon gb:London");
  EXPECT_DOUBLE_EQ(result.value("carbon"), 0.5 * 330 + 0.25 * 335);
  EXPECT_EQ(result.size("/carbon_slots"), 2);
}

TEST_F(Gb, ThirtyDaysAreAskedForThirteenAtATime) {
  serve();
  write_log("2024-06-01 00:00", 30 * 86400, 1000, 600);
  const Result result = show("log.csv --carbon gb:London");
  EXPECT_NEAR(result.value("carbon"), 30 * 24 * (100 + 335) / 2.0, 1e-6);
  EXPECT_FALSE(result.is_partial("carbon"));
  EXPECT_EQ(result.size("/carbon_slots"), 1440);
  EXPECT_EQ(requests().size(), 3);
}

TEST_F(Gb, ARunAcrossNewYearIsAskedForInTwo) {
  serve();
  write_log("2023-12-31 23:00", 7200);
  EXPECT_DOUBLE_EQ(show("log.csv --carbon gb:London").value("carbon"),
                   (330 + 335 + 100 + 105) / 2.0);
  EXPECT_THAT(requests(),
              ElementsAre(HasSubstr("/2023-12-31T00:00Z/2023-12-31T23:59Z/regionid/13"),
                          HasSubstr("/2024-01-01T00:00Z/2024-01-01T23:59Z/regionid/13")));
}

TEST_F(Gb, AChangeOfSummerTimeMovesNoSlot) {
  serve();
  // On London's clocks, two hours from 00:00 UTC in March and in October.
  for (const auto& [day, hours] :
       {std::pair("2024/03/31", std::array{0, 2, 3}), {"2024/10/27", {1, 1, 2}}}) {
    std::string log = "timestamp, power.draw [W]\n";
    for (int minute = 0; minute <= 120; ++minute)
      log += strf("{} {:02}:{:02}:00.000, 1000 W\n", day, hours.at(minute / 60), minute % 60);
    write("log.csv", log);
    EXPECT_DOUBLE_EQ(show("log.csv --timezone Europe/London --carbon gb:London").value("carbon"),
                     (100 + 105 + 110 + 115) / 2.0);
  }
}

TEST_F(Gb, NothingIsAskedAboutTheTimeBeforeRegionalHistory) {
  serve();
  write_log("2018-05-01 00:00", 600);
  EXPECT_THAT(show("log.csv --carbon gb:London").text("/absent/carbon"), HasSubstr("2018-05-10"));
  EXPECT_THAT(requests(), IsEmpty());
}

TEST_F(Gb, APostcodeIsCutToItsOutwardPartAndItsRegionIdIsNotReused) {
  serve();
  write_log("2024-06-01 00:00", 20 * 86400, 1000, 1800);
  EXPECT_FALSE(show("log.csv --carbon 'gb:ox11 0qx'").is_partial("carbon"));
  EXPECT_THAT(requests(), ::testing::AllOf(::testing::SizeIs(2),
                                           ::testing::Each(::testing::EndsWith("/postcode/OX11"))));
}

TEST(CarbonNames, MatchHoweverTheyAreWritten) {
  for (const auto& [given, meant] : std::vector<std::pair<std::string, std::string>>{
           {"GB:LONDON", "gb:London"},
           {"gb:south-england", "gb:South England"},
           {"gb:north wales and merseyside", "gb:North Wales & Merseyside"},
           {"gb:12", "gb:South England"},
           {"gb", "gb:national"},
           {"gb:SW1A 1AA", "gb:SW1A"},
           {"gb:n11aa", "gb:N1"},
           {"gb:w12", "gb:W12"},
           {"ElectricityMaps:us-cal-ciso", "electricitymaps:US-CAL-CISO"},
           {"electricitymaps:germany", "electricitymaps:DE"}}) {
    EXPECT_EQ(resolve_carbon_source(given).source, meant);
  }
}

TEST_F(Gb, RegionsAreListedOfflineAndANearMissGetsASuggestion) {
  EXPECT_THAT(sh("wattmark carbon regions").output, HasSubstr("'gb:North Wales & Merseyside'"));
  EXPECT_EQ(json("wattmark carbon regions SCOTLAND").size("/regions"), 3);
  EXPECT_EQ(json("wattmark carbon regions france").number("/regions/0/intensity"), 44.18);
  expect_refusal("wattmark run --carbon gb:Lodnon -- true", 125, "Did you mean 'London'?");
  expect_refusal("wattmark run --carbon london -- true", 125, "Did you mean 'gb:London'?");
  expect_refusal("wattmark run --carbon gb:BT7 -- true", 125, "Northern Ireland");
  expect_refusal("wattmark run --carbon gb:../x -- true", 125, "not a GB region or postcode");
  expect_refusal("wattmark carbon", 2, "carbon regions, carbon fill, carbon plan");
  expect_refusal("wattmark carbon pln", 2, "Did you mean 'carbon plan'?");
}

}  // namespace
}  // namespace wattmark::test
