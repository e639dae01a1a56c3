#include "text/dates.hpp"

#include <gtest/gtest.h>

#include <array>
#include <random>

#include "model/error.hpp"
#include "text/time_zone.hpp"

namespace wattmark {
namespace {

Seconds wall(const char* text) {
  return parse_stamp(text).value().wall_clock;
}

TEST(Dates, AreReadInTheUsualSpellings) {
  for (const char* text :
       {"2023/07/14 22:12:46.500", "2023-07-14T22:12:46.5", "14.07.2023 22:12:46,5",
        "14/07/2023 22:12:46.500", "7/14/2023 10:12:46.5 PM", "14-Jul-23 22:12:46.5",
        "July 14, 2023, 22:12:46.5", "Fri. 14th July 2023 10:12:46.5pm", "14JUL2023_22:12:46.5",
        "2023-Jul-14 22:12:46.5", "Fri. 7/14/23 22:12:46.5"}) {
    EXPECT_EQ(wall(text).value, 1689372766.5) << text;
  }
  EXPECT_EQ(parse_stamp("2023-07-14T22:12:46-05:30").value().offset, Seconds(-19800));
  EXPECT_EQ(iso_8601(Seconds(1689372766.5)), "2023-07-14T22:12:46.500Z");
}

TEST(Dates, ThatCannotBeAreRefusedAndAmbiguousOnesMarked) {
  for (const char* text : {"2023/02/29 10:00:00", "2023/07/14 24:00:00", "2023/07/14", "12:46.5",
                           "2023/07/14 10:12:46 x", "2023/07/14 10:1", "1.2.3 10:00",
                           "2023-07-14 10:00+99:00", "2023-07-14 10:00+01:60"}) {
    EXPECT_FALSE(parse_stamp(text)) << text;
  }
  EXPECT_TRUE(parse_stamp("03/04/2026 10:00:00").value().ambiguous);
}

TEST(Dates, InALogAreReadLikeAnyOther) {
  std::mt19937 random(1);
  const auto up_to = [&](size_t most) {
    return std::uniform_int_distribution<size_t>(0, most)(random);
  };
  const std::array days{"2026/04/01 ", "2026-02-30T", "03/04/2026 ", "13.04.26 "};
  const std::array endings{"", ".125", ".5", ",25", ".", ".25Z", "+01:00", " PM", ".5.5"};
  StampReader reader(DateOrder::unknown);
  int read = 0;
  for (int i = 0; i < 20000; ++i) {
    std::string text = strf("{}{:02}:{:02}:{:02}{}", days.at(i / 50 % 4), i / 200 % 25, i / 20 % 61,
                            up_to(61), endings.at(up_to(endings.size() - 1)));
    if (i % 4 == 0) text[up_to(text.size() - 1)] = static_cast<char>(' ' + up_to(94));
    const std::optional<Stamp> alone = parse_stamp(text);
    const std::optional<Stamp> in_log = reader.read(text);
    ASSERT_EQ(in_log.has_value(), alone.has_value()) << text;
    if (!alone) continue;
    ++read;
    ASSERT_NEAR(in_log->wall_clock.value, alone->wall_clock.value, 1e-5) << text;
    ASSERT_EQ(in_log->offset, alone->offset) << text;
    ASSERT_EQ(in_log->has_fraction, alone->has_fraction) << text;
    ASSERT_EQ(in_log->ambiguous, alone->ambiguous) << text;
  }
  EXPECT_GT(read, 5000);
}

TEST(TimeZones, FollowSummerTime) {
  TimeZone london("Europe/London");
  EXPECT_EQ(london.to_unix(wall("2026-07-01 13:00"), {}), wall("2026-07-01 12:00"));
  EXPECT_EQ(london.to_unix(wall("2026-03-29 02:00"), {}), wall("2026-03-29 01:00"));
  EXPECT_EQ(london.to_unix(wall("2026-10-25 01:30"), wall("2026-10-25 00:29")),
            wall("2026-10-25 00:30"));
  EXPECT_EQ(london.to_unix(wall("2026-10-25 01:00"), wall("2026-10-25 00:59")),
            wall("2026-10-25 01:00"));
  EXPECT_EQ(TimeZone("+02:00").to_unix(wall("2026-01-01 02:00"), {}), wall("2026-01-01 00:00"));
  EXPECT_THROW(TimeZone("Europe/Atlantis"), Error);
}

TEST(TimeZones, AreReadAsOffsets) {
  for (const auto& [name, hours] : {std::pair("utc", 0.0),
                                    {"Z", 0},
                                    {"GMT-5", -5},
                                    {"+0530", 5.5},
                                    {"UTC+5:45", 5.75},
                                    {"+14:00", 14},
                                    {"-12", -12}}) {
    EXPECT_EQ(TimeZone(name).to_unix(Seconds(1e9), {}).value, 1e9 - hours * 3600) << name;
  }
}

TEST(TimeZones, ThatNoPlaceHasAreRefused) {
  for (const char* name : {"+99:99", "+01:60", "+15:00", "-24:00", "UTC+25", "+530", "+", "Europe",
                           "/etc/localtime", "../zoneinfo/UTC", "Fixed/UTC+20:00:00"}) {
    EXPECT_THROW(TimeZone{name}, Error) << name;
  }
}

}  // namespace
}  // namespace wattmark
