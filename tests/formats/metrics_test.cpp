#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "formats/metric_scanner.hpp"
#include "formats/metrics_yml.hpp"
#include "model/error.hpp"

namespace wattmark {
namespace {

Reported scanned(const std::string& output, const std::string& regex = "rate: ([0-9.,]+)") {
  MetricScanner scanner({parse_metric_pattern("rate:1/s:higher:" + regex)});
  scanner.scan(0, output);
  return scanner.finish()[0];
}

TEST(MetricScanner, TakesTheLastMatch) {
  EXPECT_EQ(scanned("rate: 1\nrate: 2 rate: 3\nother\n").value, 3);
  EXPECT_EQ(scanned("rate: 1\rrate: 2\r\nrate: 4.5.").value, 4.5);
  EXPECT_EQ(scanned("rate: \033[1m12,345.5\033[0m\n").value, 12345.5);
  EXPECT_EQ(scanned("\xFF\xFE rate: 7\n").value, 7);
  for (const char* regex : {"^([0-9]+)$", "\\A([0-9]+)\\z"}) {
    EXPECT_EQ(scanned("a\n5\nx 6\n", regex).value, 5);
    EXPECT_EQ(scanned("5\nb\nx 6\n", regex).value, 5);
  }
  EXPECT_EQ(scanned(std::string(3 << 20, 'x') + " rate: 8\n").value, 8);
}

TEST(MetricScanner, KeepsAnExponentThatTheGroupLeavesOut) {
  EXPECT_EQ(scanned("rate: 1.5e-05\n").value, 1.5e-05);
}

TEST(MetricScanner, DoesNotLetAnUnendedProgressBarOutrankALaterResult) {
  for (const char* afterwards : {"", "\n"}) {
    MetricScanner scanner({parse_metric_pattern("x::lower:x=(\\S+)")});
    scanner.scan(1, "\rx=1");
    scanner.scan(0, "x=2\n");
    if (*afterwards != '\0') scanner.scan(1, afterwards);
    EXPECT_EQ(scanner.finish()[0].value, 2);
  }
}

TEST(MetricScanner, GivesAReasonRatherThanAGuess) {
  EXPECT_EQ(scanned("rate: 5\nrate: 1,234\n").reason,
            "its last match, '1,234', is not one plain number");
  EXPECT_FALSE(scanned("rate: 5\nrate: nan\n", "rate: (\\S+)").value);
  EXPECT_EQ(scanned("nothing\n").reason, "its pattern matched no line of the output");
}

TEST(MetricScanner, DoesNotMindWhereTheOutputIsCut) {
  EXPECT_TRUE(rc::check([] {
    const std::string output = "rate: 11\nrate: 2048.5 per second\nend";
    const size_t cut = *rc::gen::inRange<size_t>(0, output.size());
    MetricScanner scanner({parse_metric_pattern("rate::higher:rate: ([0-9.]+)")});
    scanner.scan(0, output.substr(0, cut));
    scanner.scan(1, "99\n");
    scanner.scan(0, output.substr(cut));
    RC_ASSERT(scanner.finish()[0].value == 2048.5);
  }));
}

TEST(MetricsYml, GivesItsNumbersOnly) {
  std::string found;
  for (const Reported& metric :
       read_metrics_yml("\uFEFFtime: 1\r\ntime: 578.5\r\nname: A4000\r\ndriver: "
                        "'535.10'\r\nenergy: 3\r\nloss: .nan\r\nval: {top1: 7.5e-1}\r\n")) {
    found += strf("{}={}{} ", metric.name, metric.value.value(), metric.unit);
  }
  EXPECT_EQ(found, "score=578.5s workload_energy=3 val.top1=0.75 ");
}

TEST(MetricsYml, ThatIsBrokenOrEndlessIsRefused) {
  EXPECT_THROW(read_metrics_yml("a: [1"), Error);
  EXPECT_THROW(read_metrics_yml("- 1"), Error);
  EXPECT_THROW(read_metrics_yml("a: &loop {b: *loop}"), Error);
  EXPECT_THROW(read_metrics_yml("a: " + std::string(100000, '[')), Error);
}

}  // namespace
}  // namespace wattmark
