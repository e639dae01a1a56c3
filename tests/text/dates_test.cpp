#include "text/dates.hpp"

#include <gtest/gtest.h>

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

TEST(Dates, AsNvidiaSmiWritesThemAreReadLikeAnyOther) {
  std::mt19937 random(1);
  const auto up_to = [&](int most) { return std::uniform_int_distribution(0, most)(random); };
  for (int i = 0; i < 20000; ++i) {
    std::string text = strf("{}/{:02}/{:02} {:02}:{:02}:{:02}.{:03}", 1965 + up_to(99), up_to(13),
                            up_to(32), up_to(24), up_to(60), up_to(61), up_to(999));
    if (i % 4 == 0) text[up_to(22)] = static_cast<char>(' ' + up_to(94));
    const std::optional<Stamp> direct = parse_stamp(text);
    const std::optional<Stamp> padded = parse_stamp(" " + text);
    ASSERT_EQ(direct.has_value(), padded.has_value()) << text;
    if (direct) {
      ASSERT_EQ(direct->wall_clock, padded->wall_clock) << text;
    }
  }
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
