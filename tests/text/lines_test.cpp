#include "text/lines.hpp"

#include <gtest/gtest.h>

#include "model/error.hpp"
#include "model/utf8.hpp"

namespace wattmark {
namespace {

using namespace std::string_literals;

TEST(Lines, ComeOutAlikeFromEveryEncoding) {
  for (const std::string& bytes :
       {"a\u00E9\r\n\U0001F600"s, "\uFEFFa\u00E9\r\U0001F600\n"s,
        "\xFF\xFE\x61\0\xE9\0\r\0\n\0\x3D\xD8\0\xDE"s, "\0\x61\0\xE9\0\n\xD8\x3D\xDE\0"s,
        "\xFF\xFE\0\0\x61\0\0\0\xE9\0\0\0\n\0\0\0\0\xF6\x01\0"s}) {
    EXPECT_EQ(decode_text(bytes), "a\u00E9\n\U0001F600\n");
  }
}

TEST(Lines, OfFilesShorterThanFourBytesAreRead) {
  EXPECT_EQ(decode_text(""), "");
  EXPECT_EQ(decode_text("a"), "a\n");
  EXPECT_EQ(decode_text("\xFF\xFE"), "\n");
}

TEST(Lines, OfDamagedUtf16KeepTheRestOfTheirText) {
  EXPECT_EQ(decode_text("\xFF\xFE\x61\0\0\xDE\x62\0\x63"s), "a\uFFFDb\n");
}

TEST(Lines, AreWholeAcrossBlocksAndLimitedInLength) {
  const std::string long_line(65535, 'x');
  EXPECT_EQ(decode_text(long_line + "\r\ny"), long_line + "\ny\n");
  EXPECT_THROW(decode_text(std::string(LineReader::kLongestLine + 1, 'x')), Error);
}

TEST(Lines, KeepUtf16PairsThatCrossBlocks) {
  for (std::string bytes : {"\xFF\xFE"s, "\xFF\xFE\xFF\xFE"s}) {
    std::string expected;
    for (int i = 0; i < 40000; ++i) {
      bytes += "\x3D\xD8\0\xDE"s;
      expected += "\U0001F600";
    }
    EXPECT_TRUE(decode_text(bytes) == expected + '\n');
  }
}

TEST(Characters, ThatAreNotUtf8AreReplacedOneByteAtATime) {
  EXPECT_EQ(first_character("\u20ACx").point, 0x20AC);
  EXPECT_EQ(first_character("\u20ACx").size, 3);
  // Cut short, overlong, a surrogate, past U+10FFFF, a continuation byte, and Latin-1.
  for (const char* bytes :
       {"\xE2\x82", "\xC0\x80", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\x80", "\xE9t"}) {
    EXPECT_EQ(first_character(bytes).point, kReplacementCharacter);
    EXPECT_EQ(first_character(bytes).size, 1);
  }
}

}  // namespace
}  // namespace wattmark
