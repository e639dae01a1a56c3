#include "formats/pattern.hpp"
#include "formats/tool_output.hpp"
#include "model/error.hpp"

namespace wattmark {
namespace {

ToolResult read_one(std::string_view text) {
  const Match primes =
      find_in(text, R"((?:Prime numbers limit|Maximum prime number checked in CPU test):\s*(\d+))");
  const Match memory = find_in(text, R"(transferred \(([\d.,]+) Mi?B/sec\))");
  const bool is_cpu = primes || find_in(text, "CPU speed:");
  ToolResult result{.benchmark = memory ? "sysbench-memory" : "sysbench"};
  if (is_cpu) result.benchmark = "cpu";
  result.described.tool.version = find_in(text, R"(^\s*sysbench (\d[^\s:]*))").text();
  result.set("threads", find_in(text, R"(Number of threads:\s*(\d+))").text());
  result.set("max_prime", primes.text());
  result.set("block_size", find_in(text, R"(block size:\s*(\S+))").text());
  result.failure = find_in(text, R"(^\s*(FATAL: .*))").text();
  if (!result.failure.empty()) return result;

  // The count of events is the last of the figures, and is complete only if something follows it.
  const auto events = find_in(text, R"(total number of events:\s*(\d+)[ \t]*\n\s*\S)").number();
  const auto seconds = find_in(text, R"((?:total time|time elapsed):\s*([\d.,]+)s)").number();
  if (!events || !(seconds > 0.0)) throw Error("it is cut short, before its statistics end");
  if (*events == 0) result.failure = "sysbench completed no event";
  const auto rate =
      find_in(text, R"((?:events per second|events/s \(eps\)):\s*([\d.,]+))").number();
  if (!is_cpu) result.add_headline("bandwidth", "B/s", Better::higher, memory.number(), kMebibyte);
  result.add_headline("events_per_second", "1/s", Better::higher,
                      rate.value_or(*events / *seconds));
  return result;
}

ToolResults read_sysbench(std::string_view text) {
  ToolResults results;
  // Pasted output has often lost its banner.
  std::vector<std::string_view> runs =
      Pattern(R"(^\s*sysbench \d+\.\d+\S*\s+(?:\(using|multi-threaded))").sections(text);
  if (runs.empty()) runs = Pattern("Running the test with following options").sections(text);
  if (runs.empty()) runs = Pattern("CPU speed:").sections(text);
  if (runs.empty()) runs = {text};
  for (const std::string_view run : runs) {
    if (Pattern("total number of events:").all(run).size() > 1)
      throw Error("two runs have lost the lines between them");
    // `prepare` and `cleanup` print the banner too.
    if (runs.size() > 1 && !find_in(run, "Running the test|CPU speed|FATAL")) continue;
    results.push_back(read_one(run));
  }
  return results;
}

}  // namespace

const ToolReader kSysbenchReader{
    "sysbench",
    R"(^\s*sysbench \d+\.\d+\S*\s+(\(using|multi-threaded)|^\s*(total number of events|events per second):)",
    read_sysbench};

}  // namespace wattmark
