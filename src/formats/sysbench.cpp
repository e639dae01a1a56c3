// sysbench prints its options when it starts, and a report when it ends. In a file that several
// ranks share, a report need not follow its own options, and reports may mix line by line.

#include <algorithm>
#include <utility>

#include "formats/pattern.hpp"
#include "formats/tool_output.hpp"
#include "model/strf.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

const char* const kStatisticsCutShort = "it is cut short, before its statistics end";

struct SysbenchReport {
  std::string_view text;
  std::optional<double> events;
  std::optional<double> seconds;
  std::optional<double> rate;
  std::optional<double> memory_mebibytes;  ///< A second, as are the rest.
  std::optional<double> read_mebibytes;
  std::optional<double> written_mebibytes;
  std::optional<double> reads;
  std::optional<double> writes;
};

using SysbenchFigure = std::optional<double> SysbenchReport::*;

/// Version 0.4 gives the amounts that fileio moved, and not their rates.
void add_old_file_rates(SysbenchReport& report) {
  static const Pattern amounts(R"(Read ([\d.,]+)([KMGT]?)b\s+Written ([\d.,]+)([KMGT]?)b)");
  const Match match = amounts.first(report.text);
  if (!match || !(report.seconds > 0.0)) return;
  const auto rate = [&](size_t group) {
    return parse_size(strf("{}{}", match.number(group).value_or(0), match.text(group + 1)))
               .value_or(0) /
           kMebibyte / *report.seconds;
  };
  report.read_mebibytes = rate(1);
  report.written_mebibytes = rate(3);
}

std::vector<SysbenchReport> reports_in(std::string_view text) {
  // fileio has no count of events from version 1.1 on.
  static const Pattern last_figure(
      R"((?:total number of events:\s*(\d+)|fsync: IOPS=[\d.,]+)[ \t]*$)");
  static const std::vector<std::pair<SysbenchFigure, Pattern>> figures{
      {&SysbenchReport::seconds, Pattern(R"((?:total time|time elapsed):\s*([\d.,]+)s)")},
      {&SysbenchReport::rate, Pattern(R"((?:events per second|events/s \(eps\)):\s*([\d.,]+))")},
      {&SysbenchReport::memory_mebibytes, Pattern(R"(transferred \(([\d.,]+) Mi?B/sec\))")},
      {&SysbenchReport::read_mebibytes,
       Pattern(R"((?:read, MiB/s:|read:\s+IOPS=\S+)\s+([\d.,]+))")},
      {&SysbenchReport::written_mebibytes,
       Pattern(R"((?:written, MiB/s:|write:\s+IOPS=\S+)\s+([\d.,]+))")},
      {&SysbenchReport::reads, Pattern(R"(^\s*(?:reads/s:\s*|read:\s+IOPS=)([\d.,]+))")},
      {&SysbenchReport::writes, Pattern(R"(^\s*(?:writes/s:\s*|write:\s+IOPS=)([\d.,]+))")}};
  std::vector<SysbenchReport> reports;
  size_t begin = 0;
  for (const Match& match : last_figure.all(text)) {
    const size_t end = match.groups[0].data() - text.data() + match.groups[0].size();
    // A number is complete only if something follows it.
    if (text.find_first_not_of(" \t\n", end) == std::string_view::npos) break;
    check_result_count(reports.size());
    reports.push_back({text.substr(begin, end - begin), match.number()});
    begin = end;
  }
  for (const auto& [figure, pattern] : figures) {
    const std::vector<Match> all = pattern.all(text.substr(0, begin));
    for (size_t i = 0; i < reports.size(); ++i) {
      // Where reports mix, each one's lines still come in the same order.
      const std::vector<Match> own =
          all.size() == reports.size() ? std::vector{all[i]} : pattern.all(reports[i].text);
      if (!own.empty()) reports[i].*figure = own.back().number();
    }
  }
  for (SysbenchReport& report : reports) add_old_file_rates(report);
  return reports;
}

/// A result with no figures yet. `text` may have the options of several ranks, and then only those
/// that they share are kept. The threads test and Lua scripts do not name themselves.
ToolResult from_options(std::string_view text, const std::string& version) {
  static const Named<Pattern> parameters{
      {"threads", Pattern(R"(Number of threads:\s*(\d+))")},
      {"max_prime",
       Pattern(R"((?:Prime numbers limit|Maximum prime number checked in CPU test):\s*(\d+))")},
      {"block_size", Pattern(R"((?:block size:|^\s*Block size)\s*(\S+))")},
      {"operation", Pattern(R"(^\s*(?:operation|Memory operations type):\s*(\w+))")},
      {"pattern", Pattern(R"(^\s*Doing ((?:random|sequential) .*) test)")},
      {"size", Pattern(R"((\S+) total file size)")},
      {"open_flags", Pattern(R"(Extra file open flags: *(.*\S))")}};
  static const Named<Pattern> kinds{
      {"cpu", Pattern("Prime numbers limit|Doing CPU perf|CPU speed:|Maximum prime number")},
      {"sysbench-memory", Pattern("memory (operations )?speed test")},
      {"sysbench-fileio", Pattern("total file size|File operations:")},
      {"sysbench-mutex", Pattern("Doing mutex performance test")},
      {"sysbench-oltp", Pattern("(SQL|OLTP test) statistics:|Doing OLTP test")}};
  ToolResult result{.benchmark = "sysbench"};
  result.described.tool.version = version;
  for (const auto& [name, pattern] : parameters) {
    const std::vector<Match> all = pattern.all(text);
    const auto agrees = [&](const Match& each) { return each.groups[1] == all[0].groups[1]; };
    if (!all.empty() && std::ranges::all_of(all, agrees)) result.set(name, all[0].text());
  }
  const auto is_it = [&](const auto& kind) { return static_cast<bool>(kind.second.first(text)); };
  if (std::ranges::count_if(kinds, is_it) == 1)
    result.benchmark = std::ranges::find_if(kinds, is_it)->first;
  return result;
}

void add_figures(const SysbenchReport& report, ToolResult& result) {
  const bool is_fileio = report.read_mebibytes || report.written_mebibytes;
  if (contains(report.text, "CPU speed:") && report.rate) result.benchmark = "cpu";
  if (report.memory_mebibytes) result.benchmark = "sysbench-memory";
  if (is_fileio) result.benchmark = "sysbench-fileio";
  // From version 1.0 on, the mutex test does not name itself. It alone has one event a thread.
  const std::string* threads = find(result.described.parameters, "threads");
  if (result.benchmark == "sysbench" && threads != nullptr &&
      report.events == parse_number(*threads))
    result.benchmark = "sysbench-mutex";
  if (report.events ? !(report.seconds > 0.0) : !is_fileio)
    return result.mark_unreadable(kStatisticsCutShort);
  if (report.events == 0.0) result.failure = "sysbench completed no event";

  const auto if_any = [](std::optional<double> value) {
    return value > 0.0 ? value : std::nullopt;
  };
  result.add_headline("bandwidth", "B/s", Better::higher, report.memory_mebibytes, kMebibyte);
  result.add_headline("read_bandwidth", "B/s", Better::higher, if_any(report.read_mebibytes),
                      kMebibyte);
  result.add_headline("write_bandwidth", "B/s", Better::higher, if_any(report.written_mebibytes),
                      kMebibyte);
  if (report.events && report.seconds) {
    result.add_headline("events_per_second", "1/s", Better::higher,
                        report.rate.value_or(*report.events / *report.seconds));
  }
  result.add("read_iops", "1/s", Better::higher, if_any(report.reads));
  result.add("write_iops", "1/s", Better::higher, if_any(report.writes));
}

/// --report-checkpoints resets the counts at each report, but not the clock. The run's figures are
/// the means over its time, and each period is a repetition.
ToolResult join_checkpoints(std::vector<SysbenchReport> reports,
                            const std::vector<Match>& checkpoints, ToolResult blank) {
  if (reports.size() != checkpoints.size() + 1) {
    blank.mark_unreadable(reports.size() <= checkpoints.size()
                              ? kStatisticsCutShort
                              : "the checkpoints of several runs are mixed");
    return blank;
  }
  std::vector<std::pair<double, ToolResult>> periods;
  double total = 0;
  double longest = 0;
  for (size_t i = 0; i < reports.size(); ++i) {
    const double until = reports[i].seconds.value_or(
        i < checkpoints.size() ? checkpoints[i].number().value_or(0) : 0);
    if (until < total || (!reports[i].seconds && i == checkpoints.size())) {
      blank.mark_unreadable("it does not say how long each checkpoint's period was");
      return blank;
    }
    // A checkpoint at the very end leaves a last period with nothing in it.
    if (until == total) continue;
    reports[i].seconds = until - total;
    add_figures(reports[i], periods.emplace_back(until - total, blank).second);
    longest = std::max(longest, until - total);
    total = until;
  }
  if (periods.empty()) return blank;
  ToolResult joined = periods[0].second;
  for (Reported& metric : joined.metrics) {
    double sum = 0;
    for (const auto& [length, period] : periods) {
      const auto own = std::ranges::find(period.metrics, metric.name, &Reported::name);
      const double value = own != period.metrics.end() ? own->value.value_or(0) : 0;
      sum += value * length;
      if (length > longest / 10) metric.samples.push_back(value);
    }
    metric.value = sum / total;
  }
  return joined;
}

/// Pairs reports with the runs that have started.
class SysbenchRuns {
 public:
  /// `section` is the text from one banner or list of options up to the next.
  void read(std::string_view section) {
    static const Pattern banner(R"(^\s*sysbench (\d[^\s:]*))");
    static const Pattern fatal(R"(^\s*(FATAL: .*))");
    static const Pattern checkpoint(R"(\[\s*(\d+)s\s*\] Checkpoint report)");
    if (const Match match = banner.first(section)) version_ = match.text();
    const std::vector<SysbenchReport> reports = reports_in(section);
    const std::vector<Match> checkpoints = checkpoint.all(section);
    const std::string failure = fatal.first(section).text();
    if (!failure.empty()) {
      output_.add(from_options(section, version_)).failure = failure;
    } else if (!checkpoints.empty()) {
      output_.add(join_checkpoints(reports, checkpoints, from_options(section, version_)));
    } else if (!reports.empty()) {
      read_reports(section, reports);
    } else if (contains(section, "Running the test") || contains(section, "CPU speed")) {
      // `prepare` and `cleanup` print only the banner.
      check_result_count(unfinished_.size());
      unfinished_.push_back({section, version_, output_.results.size()});
    }
  }

  ToolOutput finish() {
    ToolResults finished = std::exchange(output_.results, {});
    size_t next = 0;
    for (const Unfinished& run : unfinished_) {
      while (next < run.position) output_.add(std::move(finished[next++]));
      output_.add(from_options(run.options, run.version)).mark_unreadable(kStatisticsCutShort);
    }
    while (next < finished.size()) output_.add(std::move(finished[next++]));
    return std::move(output_);
  }

 private:
  struct Unfinished {
    std::string_view options;
    std::string version;
    size_t position = 0;  ///< Among the results.
  };

  void read_reports(std::string_view section, const std::vector<SysbenchReport>& reports) {
    std::string options(section);
    for (size_t i = 1; i < reports.size() && !unfinished_.empty(); ++i) {
      options += unfinished_.back().options;
      unfinished_.pop_back();
    }
    const ToolResult blank = from_options(options, version_);
    for (const SysbenchReport& report : reports) add_figures(report, output_.add(blank));
    const std::string_view& last = reports.back().text;
    const std::string_view rest = section.substr(last.data() + last.size() - section.data());
    if (unfinished_.empty() &&
        (contains(rest, "CPU speed:") || contains(rest, "General statistics:")))
      output_.left_out.emplace_back("its last report is cut short");
  }

  ToolOutput output_;
  std::string version_;
  std::vector<Unfinished> unfinished_;
};

ToolOutput read_sysbench(std::string_view text) {
  static const Pattern start(
      R"(^\s*sysbench \d+\.\d+\S*\s+(?:\(using|multi-threaded)|Running the test with following options)");
  const std::vector<std::string_view> sections = start.sections(text);
  SysbenchRuns runs;
  // Pasted output has often lost its start.
  const std::string_view first =
      sections.empty() ? text : text.substr(0, sections[0].data() - text.data());
  if (sections.empty() || !reports_in(first).empty()) runs.read(first);
  for (const std::string_view section : sections) runs.read(section);
  return runs.finish();
}

}  // namespace

const ToolReader kSysbenchReader{
    "sysbench",
    R"(^\s*sysbench \d+\.\d+\S*\s+(\(using|multi-threaded)|^\s*(total number of events|events per second):)",
    read_sysbench};

}  // namespace wattmark
