#include <gmock/gmock.h>

#include <tuple>

#include "present/quantities.hpp"
#include "present/status_region.hpp"
#include "present/summary_text.hpp"
#include "support/sandbox.hpp"
#include "text/words.hpp"

namespace wattmark::test {
namespace {

TEST(Quantities, HaveThreeFiguresAndAFittingUnit) {
  for (const auto& [value, unit, text] : {std::tuple(18360.0, "J", "18.4 kJ"),
                                          {999.7, "J", "1.00 kJ"},
                                          {99.96, "W", "100 W"},
                                          {0.00124, "g", "1.24 mg"},
                                          {0, "J", "0 J"},
                                          {0.0203, "s", "20.3 ms"},
                                          {3599.9, "s", "1 h 0 min"},
                                          {754, "s", "12 min 34 s"},
                                          {0x1p30 * 1.5, "B", "1.50 GiB"},
                                          {1234.56, "1/s", "1235/s"},
                                          {0.25, "J/image", "250 mJ/image"},
                                          {0.91234, "", "0.9123"},
                                          {12, "token/s", "12 token/s"}}) {
    EXPECT_EQ(quantity(value, unit), text);
  }
}

TEST(Printable, KeepsUsersTextFromActingOnTheTerminal) {
  EXPECT_EQ(printable("a\033[2J\n\u00E9\xFF\u009B"), "a\\x1b[2J\\n\u00E9\\xff\\xc2\\x9b");
  EXPECT_EQ(shortened("\u6F22\u5B57\u6F22\u5B57", 6), "\u6F22...");
}

TEST(StatusRegion, WaitsOutASequenceAndYieldsToAFullScreenProgram) {
  StatusRegion region;
  region.draw({"status"}, {24, 80});
  EXPECT_EQ(region.before_output("text\033[3"), "");
  EXPECT_FALSE(region.can_draw());
  region.before_output("1m");
  EXPECT_TRUE(region.can_draw());
  EXPECT_THAT(region.before_output("\033[?1049h"), HasSubstr("\033[r"));
  EXPECT_FALSE(region.can_draw());
}

using NvmlSummary = Sandbox;

TEST_F(NvmlSummary, OfEightGpusFitsOneScreenAtEveryWidth) {
  use_gpus("gpus=8 call_ms=0");
  run("--carbon country:FR -- sleep 1");
  for (const size_t width : {30, 45, 60, 80}) {
    const std::string text = sh(strf("COLUMNS={} wattmark show r", width)).output;
    const std::vector<std::string_view> lines = split(text, '\n');
    for (const std::string_view line : lines) EXPECT_LE(line.size(), width) << text;
    EXPECT_LE(lines.size(), width == 80 ? 24 : 50) << text;
    EXPECT_THAT(text, Not(HasSubstr("\033")));
  }
}

}  // namespace
}  // namespace wattmark::test
