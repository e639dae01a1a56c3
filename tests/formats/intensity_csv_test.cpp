#include "formats/intensity_csv.hpp"

#include "model/error.hpp"
#include "support/carbon_sandbox.hpp"

namespace wattmark::test {
namespace {

IntensityTable table_of(const std::string& text, const std::string& column = "",
                        const std::string& zone = "UTC") {
  return read_intensity_csv(text, "grid.csv", column, zone);
}

std::string error_of(const std::string& text) {
  try {
    table_of(text);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST(IntensityCsv, ReadsTheSameHoweverItWasSaved) {
  const double first = unix_time_of("2024-03-13 00:00");
  for (const char* text :
       {"time,intensity\n2024-03-13T00:00Z,120.5\n2024-03-13T00:30Z,80\n",
        "2024-03-13 00:00,120.5\n2024-03-13 00:30,80",
        "2024-03-12 24:00,120.5\n2024-03-13 00:30,80",
        "time,tariff (p/kWh),demand forecast "
        "(MW),emissions\n202403130000,9,31,120.5\n202403130030,9,31,80\n",
        "Grid in kg CO2e/kWh\ntime,intensity\n2024-03-13 00:00-00:30,0.1205\n2024-03-13 "
        "00:30-01:00,0.08\n",
        "time (UTC+1),intensity (kg of CO2 per kWh)\n2024-03-13 01:00,0.1205\n2024-03-13 "
        "01:30,0.08\n",
        "time,date,kgCO2e kWh-1\n00:00,2024-03-13,0.1205\n00:30,2024-03-13,0.08\n",
        "Datum;von;bis;Preis "
        "(ct/kWh);Faktor\n13.03.2024;00:00;00:30;7;120,5\n13.03.2024;00:30;01:00;7;80\n",
        "MTU,g\n13.03.2024 00:00 - 13.03.2024 00:30,120.5\n2024-03-13 01:30 CET,80\n",
        "\xEF\xBB\xBFGrid, March 2024\r\n\r\nZeit;g/kWh\r\n13.03.2024 00:30;80\r\n;\r\n13.03.2024 "
        "00:00;120,5\r\n",
        "When\tCO2\n3/13/2024 12:00 AM\t120.5\n3/13/2024 12:30 AM\t80\nMean\t100.25\n",
        "time,intensity,\"note; free\"\n2024-03-13 00:00,\"120.5\" ,\"a; b\"\n2024-03-13 "
        "00:30,80,\n",
        "date,time,value\n13/03/24,00:00,120.5\n13/03/24,00:30,80\n",
        "time,intensity\n\"Wed, 13th March 2024 00:00\",\"120,5\"\n\"Mar 13, 2024 00:30\",80\n",
        "time,intensity\n13-Mar-2024,120.5\n13-Mar-2024 00:30,80\n",
        "time,intensity\n1710288000,120.5\n1710289800000,80\n",
        "time;intensity\n45364;120,500\n45364,0208333;80\n",
        "time,kgCO2e/kWh\n2024-03-13T01:00+01:00,0.1205\n2024-03-13T01:30+01:00,0.08\n",
        "time,value\n2024-03-13 00:00,120.5 g/kWh\n2024-03-13 00:30,80 gCO2/kWh\n",
        "from,to,forecast,actual,index\n2024-03-13 00:00,2024-03-13 00:29,7,120.5,low\n2024-03-13 "
        "00:30,2024-03-13 00:59:59,80,,low\n",
        "DATETIME,GAS,CARBON_INTENSITY,LOW_CARBON\n2024-03-13 00:00,41000,120.5,3\n2024-03-13 "
        "00:30,9,80,4\n",
        "time,g\n2024-03-13 00:00,120.5\ntime,g\n2024-03-13 00:00,120.5\n# checked\n2024-03-13 "
        "00:30,80\n"}) {
    SCOPED_TRACE(text);
    const IntensityTable table = table_of(text);
    ASSERT_EQ(table.slots.size(), 2);
    EXPECT_EQ(table.slots[0].period.begin.value, first);
    EXPECT_EQ(table.slots[0].period.end.value, first + 1800);
    EXPECT_EQ(table.slots[1].period.end.value, first + 3600);
    EXPECT_DOUBLE_EQ(table.slots[0].intensity.value, 120.5);
    EXPECT_DOUBLE_EQ(table.slots[1].intensity.value, 80);
  }
}

TEST(IntensityCsv, AUnitOnALineOfItsOwnIsRead) {
  for (const std::string heading :
       {"time,\"Carbon intensity\n(lb/MWh)\"\n", "\"Start\r\ntime\",\"CO2\r\n\r\nlb/MWh\"\r\n",
        "time,intensity\n,lb/MWh\n", "Intensity in lb/MWh\n"}) {
    const IntensityTable table = table_of(heading + "2024-03-13 00:00,1000\n2024-03-13 00:30,0\n");
    // A pound is 453.59237 g.
    EXPECT_DOUBLE_EQ(table.slots.at(0).intensity.value, 453.59237) << heading;
  }
}

TEST(IntensityCsv, ANoteOfSeveralLinesIsNotTakenForRows) {
  const std::string text =
      "time,g,note\n2024-03-13 00:00,1,\"was\n2024-03-13 00:15,900,\"\n2024-03-13 00:30,2,\n";
  EXPECT_EQ(table_of(text).slots.size(), 2);
  EXPECT_THAT(error_of(text + "2024-03-13 01:00,lots,\n"), HasSubstr("grid.csv:5: 'lots'"));
}

TEST(IntensityCsv, AnImpossibleOffsetIsRefused) {
  EXPECT_THAT(error_of("time (UTC+99),g\n2024-03-13 00:00,1\n2024-03-13 00:30,2\n"),
              HasSubstr("'UTC+99' is not a time zone"));
  EXPECT_THAT(error_of("time,g\n2024-03-13 00:00Z,1\n2024-03-13 00:30+99:99,2\n"),
              HasSubstr("grid.csv:3: '2024-03-13 00:30+99:99' is not a time"));
}

TEST(IntensityCsv, OneClearDateSettlesTheOrderOfTheRest) {
  EXPECT_EQ(table_of("12/03/2024,1\n13/03/2024,2\n").slots[0].period.begin.value,
            unix_time_of("2024-03-12 00:00"));
  EXPECT_EQ(table_of("03/12/2024,1\n03/13/2024,2\n").slots[0].period.begin.value,
            unix_time_of("2024-03-12 00:00"));
}

TEST(IntensityCsv, WhatIsUnclearOrWrongNamesItsLine) {
  for (const auto& [rows, message] : std::vector<std::pair<std::string, std::string>>{
           {"01/02/2024 00:00,1\n01/02/2024 00:30,2",
            "grid.csv:3: '01/02/2024 00:00' is ambiguous"},
           {"13/02/2024 00:00,1\n02/14/2024 00:30,2",
            "grid.csv:4: '02/14/2024 00:30' is not a time"},
           {"2024-03-13 00:00,1\n2024-03-13 00:30,lots", "grid.csv:4: 'lots' is not a number"},
           {"2024-03-13 00:00,1\n2024-03-13 00:30,-4", "grid.csv:4: '-4' is not an intensity"},
           {"2024-03-13 00:00,\"1,050\"\n2024-03-13 00:30,9",
            "grid.csv:3: '1,050' is not a number"},
           {"2024-03-13 00:00,90\n2024-03-13 00:30,\"1\"50",
            "grid.csv:4: '\"1\"50' is not a number"},
           {"2024-03-13 00:00,1\n2024-03-13 00:30,120,5", "grid.csv:4: it has more cells"},
           {"2024-03-13 00:00,1\n2024-03-13 00:00,2", "grid.csv:4: line 3 has another intensity"},
           {"2024-13-45 00:00,1\n2024-03-13 00:00,2",
            "grid.csv:3: '2024-13-45 00:00,1' is not a time"},
           {"2024-03-13 00:00,#REF!\n2024-03-13 00:30,2", "grid.csv:3: '#REF!' is not a number"},
           {"2024-03-13 00:00,0.2\n2024-03-13 00:30,0.3", "grid.csv:3: every figure is under 1.5"},
           {"2024-03-13 00:00,1", "grid.csv:3: one row does not say how long"},
           {"", "has no row with a time and an intensity"}}) {
    EXPECT_THAT(error_of("time,intensity\n\n" + rows), HasSubstr(message));
  }
}

TEST(IntensityCsv, AGapOrAnEmptyCellIsLeftOpenAndNamesItsLine) {
  const IntensityTable table = table_of(
      "time,g\n2024-03-13 00:00,1\n2024-03-13 00:30,\n2024-03-13 01:00,1\n2024-03-13 03:00,1\n");
  EXPECT_EQ(table.slots.size(), 3);
  ASSERT_EQ(table.gaps.size(), 2);
  EXPECT_THAT(table.gaps[0].message, HasSubstr("grid.csv:3: there is a gap"));
  EXPECT_THAT(table.gaps[1].message, HasSubstr("grid.csv:5: there is a gap from 2024-03-13 01:30"));
}

TEST(IntensityCsv, EndsAreNeverTakenForStartsOrPassedOver) {
  EXPECT_THAT(error_of("Period ending,g\n2024-03-13 00:30,5\n2024-03-13 01:00,5\n"),
              HasSubstr("end times"));
  EXPECT_EQ(
      table_of("day,from,to,g\n2024-03-13,22:30,23:00,5\n2024-03-13,23:30,00:00,5\n").gaps.size(),
      1);
}

TEST(IntensityCsv, SeveralCandidateColumnsMustBeChosenBetween) {
  const std::string text =
      "Datetime (UTC),Zone,Carbon Intensity gCO₂eq/kWh (direct),Carbon Intensity gCO₂eq/kWh (LCA)\n"
      "2024-07-01 00:00:00,DE,300,350\n2024-07-01 01:00:00,DE,310,360\n";
  EXPECT_THAT(error_of(text), HasSubstr("file:PATH#COLUMN"));
  const IntensityTable table = table_of(text, "lca", "Europe/Berlin");
  EXPECT_EQ(table.slots[0].intensity.value, 350);
  EXPECT_EQ(table.slots[0].emissions, Emissions::lifecycle);
  EXPECT_EQ(table.slots[0].period.begin.value, unix_time_of("2024-07-01 00:00"));
  EXPECT_EQ(table.assumed_zone, "");
}

TEST(IntensityCsv, LocalTimesRunOnThroughBothChangesOfSummerTime) {
  for (const auto& [text, start] :
       {std::pair(
            "2024-10-27 00:00,1\n2024-10-27 01:00,2\n2024-10-27 01:00,3\n2024-10-27 02:00,4\n",
            "2024-10-26 23:00"),
        {"2024-10-27 02:00,4\n2024-10-27 01:00,3\n2024-10-27 01:00,2\n2024-10-27 00:00,1\n",
         "2024-10-26 23:00"},
        {"2024-03-31 00:00,1\n2024-03-31 02:00,2\n2024-03-31 03:00,3\n2024-03-31 04:00,4\n",
         "2024-03-31 00:00"}}) {
    const IntensityTable table = table_of(text, "", "Europe/London");
    EXPECT_EQ(table.assumed_zone, "Europe/London");
    EXPECT_TRUE(table.gaps.empty());
    ASSERT_EQ(table.slots.size(), 4);
    for (int i = 0; i < 4; ++i) {
      EXPECT_EQ(table.slots[i].period.begin.value, unix_time_of(start) + i * 3600);
      EXPECT_EQ(table.slots[i].intensity.value, i + 1);
    }
  }
}

}  // namespace
}  // namespace wattmark::test
