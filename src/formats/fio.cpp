#include <cmath>
#include <map>
#include <system_error>

#include "formats/fio_text.hpp"
#include "formats/pattern.hpp"
#include "formats/record.hpp"
#include "formats/tool_output.hpp"
#include "model/error.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

/// In bytes, so that 4k, 4096 and 4096B compare as equal.
std::string size_text(const std::string& text) {
  const std::optional<double> bytes = parse_size(text);
  return bytes ? strf("{:.0f}", *bytes) : text;
}

void add_direction(const Record& side, ToolResult& result) {
  if (!(side["iops"].number() > 0.0) && !(side["bw"].number() > 0.0)) return;
  result.add(side.key + "_iops", "1/s", Better::higher, side["iops"].number());
  const bool in_bytes = side["bw_bytes"].exists;
  result.add(side.key + "_bandwidth", "B/s", Better::higher,
             side[in_bytes ? "bw_bytes" : "bw"].number(), in_bytes ? 1 : 1024);
  for (const auto& [name, scale] : {std::pair("clat_ns", 1e-9), {"lat_ns", 1e-9}, {"clat", 1e-6}}) {
    const std::vector<Record>& percentiles = side[name]["percentile"].children;
    for (const Record& percentile : percentiles) {
      for (const auto& [rank, label] :
           {std::pair(50.0, "p50"), {95.0, "p95"}, {99.0, "p99"}, {99.9, "p999"}}) {
        if (parse_number(percentile.key) != rank) continue;
        result.add(strf("{}_latency_{}", side.key, label), "s", Better::lower, percentile.number(),
                   scale);
      }
    }
    if (!percentiles.empty()) return;
  }
}

void check_depth(const Record& levels, double asked, ToolResult& result) {
  double deep = 0;
  std::pair<double, std::string> usual;
  for (const Record& level : levels.children) {
    const double depth =
        parse_number(level.key.substr(level.key.starts_with(">=") ? 2 : 0)).value_or(0);
    if (depth > 1 && depth >= std::min(asked, 64.0) / 4) deep += level.number().value_or(0);
    usual = std::max(usual, {level.number().value_or(0), level.key});
  }
  if (asked <= 1 || levels.children.empty() || deep >= 10) return;
  result.warn(code::kQueueDepth,
              strf("A queue depth of {} was asked for and {} was reached, so this understates a "
                   "disk that needs depth.",
                   asked, usual.second),
              "Use the libaio or io_uring engine with direct I/O.");
}

ToolResult read_job(const Record& job, const Record& file) {
  const auto option = [&](std::string_view name, std::string_view alias = "") {
    for (const Record* options : {&job["job options"], &file["global options"]}) {
      if ((*options)[name]) return (*options)[name].text;
      if (!alias.empty() && (*options)[alias]) return (*options)[alias].text;
    }
    return std::string();
  };
  const std::string pattern = option("rw", "readwrite");
  const bool is_random = pattern.starts_with("rand");
  ToolResult result{.name = job["jobname"].text,
                    .benchmark = pattern.empty() ? "disk"
                                 : is_random     ? "disk-random"
                                                 : "disk-sequential"};
  result.described.tool.version = find_in(file["fio version"].text, R"(^(?:fio[- ])?(.+))").text();
  if (const auto ended = file["timestamp"].number())
    result.unix_start = Seconds(*ended - job["elapsed"].number().value_or(0));
  result.set("pattern", pattern);
  result.set("block_size", size_text(option("bs", "blocksize")));
  result.set("engine", option("ioengine"));
  result.set("depth", option("iodepth"));
  result.set("size", size_text(option("size")));
  result.set("jobs", option("numjobs"));
  // Only the JSON lists every option, so only there does a missing one mean its default.
  if (file["timestamp"] && job["job options"]) {
    const auto is_set = [&](const Record& options) {
      return options["direct"] && options["direct"].text != "0";
    };
    const bool is_direct =
        option("buffered") == "0" ||
        is_set(job["job options"]["direct"] ? job["job options"] : file["global options"]);
    result.set("direct", is_direct ? "true" : "false");
    if (!is_direct) {
      result.benchmark += "-buffered";
      result.warn(code::kBufferedIo,
                  "This I/O went through the page cache, so it does not measure the disk and "
                  "cannot be compared with direct I/O.",
                  "Use direct=1.");
    }
  }
  if (find(result.described.parameters, "direct") == nullptr) {
    result.diagnostics.push_back(
        {code::kDirectUnknown,
         "This output does not say whether the I/O was direct. If it was not, "
         "the page cache was measured."});
  }
  for (const char* side : {"read", "write", "trim", "mixed"}) add_direction(job[side], result);
  for (const Reported& metric : result.metrics) {
    if (metric.name.ends_with(is_random ? "_iops" : "_bandwidth"))
      result.described.headline.push_back(metric.name);
  }
  check_depth(job["iodepth_level"],
              parse_number(option("iodepth")).value_or(job["latency_depth"].number().value_or(1)),
              result);
  if (result.metrics.empty()) result.failure = "fio did no I/O";
  if (job["error"].number().value_or(0) != 0)
    result.failure =
        strf("fio stopped with error {} ({})", job["error"].text,
             std::generic_category().message(parse_count(job["error"].text).value_or(0)));
  return result;
}

/// In milliseconds.
double longest_runtime(const Record& job) {
  return std::max(job["read"]["runtime"].number(), job["write"]["runtime"].number()).value_or(0);
}

/// --status-interval prints the running totals again and again, and only the last is a result.
bool is_continued_by(const Record& report, const Record& next) {
  if (report["jobs"].children.empty() || next["jobs"].children.empty()) return false;
  const Record& job = report["jobs"].children[0];
  const Record& later = next["jobs"].children[0];
  if (job["pid"]) return !job["pid"].text.empty() && job["pid"].text == later["pid"].text;
  // A job that had run for longer than the time between two reports was running at the first.
  const double between =
      next["timestamp_ms"].number().value_or(0) - report["timestamp_ms"].number().value_or(0);
  return job["jobname"].text == later["jobname"].text && between > 0 &&
         longest_runtime(later) > between;
}

ToolResults read_fio(std::string_view text) {
  std::vector<Record> files;
  if (contains(text, "\"fio version\"")) files = json_objects_in(text, "\"fio version\"");
  if (files.empty()) files = fio_reports_in(text);
  ToolResults results;
  for (const Record& file : files) {
    if (&file != &files.back() && is_continued_by(file, (&file)[1])) continue;
    const std::vector<Record>& jobs = file[file["jobs"] ? "jobs" : "client_stats"].children;
    check_result_count(results.size() + jobs.size());
    std::map<std::string, int> groups;
    for (const Record& job : jobs) groups[job["groupid"].text] += job["groupid"] ? 1 : 0;
    for (const Record& job : jobs) {
      ToolResult& result = results.emplace_back(read_job(job, file));
      const int clones = groups[job["groupid"].text];
      if (clones < 2) continue;
      result.warn(
          code::kPartOfGroup,
          strf("This is one of {} jobs that shared the disk, so it is not the disk's total.",
               clones),
          "Use group_reporting.");
    }
  }
  for (const Match& note : Pattern(R"(^(?:note|fio): (.+))").all(text)) {
    for (ToolResult& result : results) {
      if (note.text().starts_with("terminating on signal")) result.failure = "fio was interrupted";
      if (result.diagnostics.size() < 5)
        result.warn(code::kToolWarning, "fio said: " + note.text());
    }
  }
  return results;
}

}  // namespace

ToolReader fio_reader() {
  return {"fio", R"("fio version"|: \(groupid=\d+, jobs=\d+\)|: \(g=\d+\): rw=|^[345];fio-)",
          read_fio};
}

}  // namespace wattmark
