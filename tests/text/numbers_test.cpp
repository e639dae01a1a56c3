#include "text/numbers.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <utility>

#include "model/error.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

TEST(Durations, AreReadAsPeopleTypeThem) {
  for (const auto& [text, seconds] : {std::pair("0.5", 0.5),
                                      {"100ms", 0.1},
                                      {"30s", 30},
                                      {" 30 S ", 30},
                                      {"2h", 7200},
                                      {"1h30m", 5400},
                                      {"5 minutes", 300},
                                      {"1d", 86400}}) {
    EXPECT_DOUBLE_EQ(parse_duration(text).value, seconds) << text;
  }
}

TEST(Durations, AreRefusedRatherThanGuessed) {
  for (const char* text :
       {"", "fast", "-1", "1x", "1h30", "nan", "inf", "1,5s", "1e99", "s", "1:30"}) {
    EXPECT_THROW(parse_duration(text), Error) << text;
  }
}

TEST(WrittenNumbers, AreReadWhereOnlyOneReadingFits) {
  for (const char* text : {"1234.5", "1,234.5", "1.234,5", "1234,5", "1 234,5", "1'234.5",
                           "1\u00A0234,5", "+1.2345e3"}) {
    EXPECT_EQ(parse_written_number(text, DecimalMark::unknown), 1234.5) << text;
  }
  EXPECT_EQ(parse_written_number("1,234,567", DecimalMark::unknown), 1234567);
  EXPECT_EQ(parse_written_number("0,125", DecimalMark::unknown), 0.125);
}

TEST(WrittenNumbers, NeedTheDecimalMarkWhereTwoReadingsFit) {
  EXPECT_EQ(parse_written_number("1,234", DecimalMark::unknown), std::nullopt);
  EXPECT_EQ(parse_written_number("1,234", DecimalMark::point), 1234);
  EXPECT_EQ(parse_written_number("1,234", DecimalMark::comma), 1.234);
  EXPECT_EQ(parse_written_number("1.234", DecimalMark::comma), 1234);
  EXPECT_EQ(parse_written_number("1.2.3", DecimalMark::point), std::nullopt);
}

TEST(Words, SuggestOnlyNearMisses) {
  EXPECT_EQ(suggestion("intervall", {"repeat", "interval"}), " Did you mean 'interval'?");
  EXPECT_EQ(suggestion("banana", {"repeat", "interval"}), "");
}

TEST(Words, ArePartedByAnyWhiteSpace) {
  EXPECT_EQ(words_of(" AMD\u00A0EPYC \t\u00A0 9\u00B5\r\n"),
            (std::vector<std::string_view>{"AMD", "EPYC", "9\u00B5"}));
  EXPECT_TRUE(words_of(" \u00A0").empty());
}

TEST(Words, LoseColoursAndTitles) {
  EXPECT_EQ(without_escapes("\033[1;32m12\033[0m.5\033]0;title\a \033(BW\033["), "12.5 W");
}

TEST(Numbers, ALeadingDecimalIsReadAsItWouldBeAlone) {
  EXPECT_TRUE(rc::check([] {
    const auto text =
        *rc::gen::container<std::string>(rc::gen::elementOf(std::string("0123456789. W")));
    const auto [value, rest] = leading_decimal(text);
    RC_ASSERT(!value || value == parse_number(text.substr(0, text.size() - rest.size())));
  }));
  EXPECT_EQ(leading_decimal("250.13 W"), std::pair(std::optional(250.13), std::string_view(" W")));
}

}  // namespace
}  // namespace wattmark
