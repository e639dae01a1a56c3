// fio's JSON, normal and terse output. The last two are first converted to the shape of the JSON.

#include <cmath>
#include <map>
#include <system_error>
#include <utility>

#include "formats/embedded_json.hpp"
#include "formats/pattern.hpp"
#include "formats/tool_output.hpp"
#include "model/error.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

Record scalar(std::string key, std::optional<double> value) {
  return {
      .key = std::move(key), .text = value ? strf("{}", *value) : "", .exists = value.has_value()};
}

/// 85.1k operations, or 19.2MiB. Before version 3, fio wrote KB for 1024 bytes.
std::optional<double> scaled_by_prefix(const Match& match, size_t group, bool is_binary) {
  const std::string prefix = lower_case(match.text(group + 1));
  const double power =
      prefix.empty() ? 0 : 1 + static_cast<double>(std::string_view("kmgt").find(prefix[0]));
  if (!match.number(group)) return std::nullopt;
  return *match.number(group) * std::pow(is_binary || prefix.ends_with('i') ? 1024 : 1000, power);
}

Record direction_from_text(std::string_view text) {
  const std::string_view line = text.substr(0, text.find('\n', 1));
  const Match bandwidth = find_in(line, R"((?i)\b(BW)=\s*([\d.]+)\s*([kmgt]i?)?(B|bit)/s)");
  Record direction{.key = find_in(line, R"((\w+))").text()};
  direction.children.push_back(
      scalar("iops", scaled_by_prefix(find_in(line, R"((?i)IOPS=\s*([\d.]+)([km])?)"), 1, false)));
  std::optional<double> bytes = scaled_by_prefix(bandwidth, 2, bandwidth.text() == "bw");
  if (bytes && bandwidth.text(4) == "bit") *bytes /= 8;
  direction.children.push_back(scalar("bw_bytes", bytes));
  direction.children.push_back(scalar("bw", direction["bw_bytes"].number()));
  const Match table = find_in(text, R"(\bc?lat percentiles \((\w)sec\):\s*\n((?:\s*\|.*\n)+))");
  double nanoseconds = 1e6;
  if (table.text() == "u") nanoseconds = 1e3;
  if (table.text() == "n") nanoseconds = 1;
  Record percentiles{.key = "percentile"};
  const std::string cells = table.text(2);
  for (const Match& cell : Pattern(R"(([\d.]+)th=\[\s*(\d+)\])").all(cells)) {
    percentiles.children.push_back(scalar(cell.text(), cell.number(2).value_or(0) * nanoseconds));
  }
  direction.children.push_back({.key = "clat_ns", .children = {percentiles}});
  return direction;
}

Record job_from_text(std::string_view section, std::string_view before) {
  const Match head = find_in(section, R"(^\s*(.+?): \(groupid=(\d+), jobs=(\d+)\): err=\s*(\d+))");
  const Match depths = find_in(section, R"(IO depths\s*:(.*>=64=[\d.]+%))");
  if (!depths) throw Error("job {} is cut short", head.text());
  Record job{.children = {{"jobname", head.text()},
                          {"groupid", head.text(2)},
                          {"error", head.text(4)},
                          {"jobs", head.text(3)},
                          {"pid", find_in(section, R"(pid=(\d+))").text()}}};
  Record options{.key = "job options"};
  const Pattern job_line(
      R"(^\s*(.+?): \(g=(\d+)\): rw=(\w+), bs=(?:\(R\) )?([^-,]+)-([^,/]+).*ioengine=(\S+), iodepth=(\d+))");
  for (const Match& line : job_line.all(before)) {
    if (line.text(2) != head.text(2)) continue;
    // With group_reporting, one result may cover jobs of several kinds.
    if (line.text() != head.text() && head.number(3) > 1.0 && !options.children.empty() &&
        options["rw"].text != line.text(3))
      options.children.clear();
    if (line.text() != head.text()) continue;
    options.children = {{"rw", line.text(3)},
                        {"bs", line.text(4) == line.text(5) ? line.text(4) : ""},
                        {"ioengine", line.text(6)},
                        {"iodepth", line.text(7)},
                        {"numjobs", head.text(3)}};
  }
  job.children.push_back(options);
  for (const std::string_view direction :
       Pattern(R"(^\s*(?:read|write|trim|mixed)\s*: (?:IOPS|io)=)").sections(section)) {
    job.children.push_back(direction_from_text(direction));
  }
  Record levels{.key = "iodepth_level"};
  for (const Match& level : Pattern(R"(((?:>=)?\d+)=([\d.]+)%)").all(depths.groups[1]))
    levels.children.push_back({level.text(), level.text(2)});
  job.children.push_back(levels);
  return job;
}

Record terse_jobs(std::string_view text) {
  Record jobs{.key = "jobs"};
  for (const Match& line : Pattern(R"(^([345]);(fio-[^;]+);.*)").all(text)) {
    const std::vector<std::string_view> cells = split(line.groups[0], ';');
    if (cells.size() < 120) throw Error("a terse line is cut short, or has mixed directions");
    Record& job =
        jobs.children.emplace_back(Record{.children = {{"jobname", std::string(cells[2])},
                                                       {"groupid", std::string(cells[3])},
                                                       {"error", std::string(cells[4])}}});
    for (const auto& [name, at] : {std::pair("read", 5), {"write", line.text() == "5" ? 52 : 46}}) {
      Record percentiles{.key = "percentile"};
      for (int i = at + 12; i < at + 32; ++i) {
        const Match cell = find_in(cells[i], "(.*)%=(.*)");
        percentiles.children.push_back({cell.text(), cell.text(2)});
      }
      job.children.push_back({name,
                              "",
                              {{"bw", std::string(cells[at + 1])},
                               {"iops", std::string(cells[at + 2])},
                               {"clat", "", {percentiles}}}});
    }
  }
  return jobs;
}

/// One record for each report in normal or terse output. Throws if one is cut short.
std::vector<Record> fio_reports_in(std::string_view text) {
  const Record version{"fio version", find_in(text, R"(^(?:[345];)?fio[- ](\d[^;\s]*))").text()};
  std::vector<Record> reports;
  bool is_in_report = false;
  double jobs_left = 0;
  for (const std::string_view section :
       Pattern(R"(^.+: \(groupid=\d+, jobs=\d+\): err=)").sections(text)) {
    const std::string_view before = text.substr(0, section.data() - text.data());
    if (!is_in_report) {
      reports.push_back({.children = {version, {"jobs"}}});
      const std::vector<Match> starts =
          Pattern(R"(^Starting (\d+) (?:process|thread))").all(before);
      jobs_left = starts.empty() ? 0 : starts.back().number().value_or(0);
    }
    Record job = job_from_text(section, before);
    jobs_left -= job["jobs"].number().value_or(1);
    reports.back().children[1].children.push_back(std::move(job));
    is_in_report = !contains(section, "Run status group");
  }
  if (is_in_report && jobs_left > 0) throw Error("it is cut short, before its last job");
  if (reports.empty()) reports.push_back({.children = {version, terse_jobs(text)}});
  return reports;
}

/// In bytes, so that 4k, 4096 and 4096B compare as equal.
std::string size_text(const std::string& text) {
  const std::optional<double> bytes = parse_size(text);
  return bytes ? strf("{:.0f}", *bytes) : text;
}

void add_direction(const Record& direction, ToolResult& result) {
  if (!(direction["iops"].number() > 0.0) && !(direction["bw"].number() > 0.0)) return;
  result.add(direction.key + "_iops", "1/s", Better::higher, direction["iops"].number());
  const bool in_bytes = direction["bw_bytes"].exists;
  result.add(direction.key + "_bandwidth", "B/s", Better::higher,
             direction[in_bytes ? "bw_bytes" : "bw"].number(), in_bytes ? 1 : 1024);
  for (const auto& [name, scale] : {std::pair("clat_ns", 1e-9), {"lat_ns", 1e-9}, {"clat", 1e-6}}) {
    const std::vector<Record>& percentiles = direction[name]["percentile"].children;
    for (const Record& percentile : percentiles) {
      for (const auto& [rank, label] :
           {std::pair(50.0, "p50"), {95.0, "p95"}, {99.0, "p99"}, {99.9, "p999"}}) {
        if (parse_number(percentile.key) != rank) continue;
        result.add(strf("{}_latency_{}", direction.key, label), "s", Better::lower,
                   percentile.number(), scale);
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
  ToolResult result{.name = job["jobname"].text, .benchmark = "disk"};
  if (!pattern.empty()) result.benchmark += is_random ? "-random" : "-sequential";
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
    const Record& direct = job["job options"]["direct"] ? job["job options"]["direct"]
                                                        : file["global options"]["direct"];
    const bool is_direct = option("buffered") == "0" || (direct && direct.text != "0");
    result.set("direct", is_direct ? "true" : "false");
    if (!is_direct) {
      result.benchmark += "-buffered";
      result.warn(code::kBufferedIo,
                  "This I/O went through the page cache, so it does not measure the disk and "
                  "cannot be compared with direct I/O.",
                  "Use direct=1.");
    }
  } else {
    result.warn(code::kDirectUnknown,
                "This output does not say whether the I/O was direct. If it was not, "
                "the page cache was measured.");
  }
  for (const char* direction : {"read", "write", "trim", "mixed"})
    add_direction(job[direction], result);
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
    const std::vector<Record>& jobs = file.either("jobs", "client_stats").children;
    check_result_count(results.size() + jobs.size());
    std::map<std::string, int> groups;
    for (const Record& job : jobs) groups[job["groupid"].text] += job["groupid"] ? 1 : 0;
    for (const Record& job : jobs) {
      ToolResult& result = results.emplace_back(read_job(job, file));
      const int group_size = groups[job["groupid"].text];
      if (group_size < 2) continue;
      result.warn(
          code::kPartOfGroup,
          strf("This is one of {} jobs that shared the disk, so it is not the disk's total.",
               group_size),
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

const ToolReader kFioReader{
    "fio", R"("fio version"|: \(groupid=\d+, jobs=\d+\)|: \(g=\d+\): rw=|^[345];fio-)", read_fio};

}  // namespace wattmark
