// fio's JSON, terse and normal output. The last two are first put into the shape of the JSON.

#include <cmath>

#include "formats/pattern.hpp"
#include "formats/record.hpp"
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
  result.warn(
      "queue_depth",
      strf("A queue depth of {} was asked for and {} was reached, so this understates a disk "
           "that needs depth. Use the libaio or io_uring engine with direct I/O.",
           asked, usual.second));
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
      result.warn(
          "buffered_io",
          "This I/O went through the page cache, so it does not measure the disk and cannot "
          "be compared with direct I/O. Use direct=1.");
    }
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
    result.failure = strf("fio stopped with error {}", job["error"].text);
  return result;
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
  const Match bandwidth = find_in(line, R"((?i)\b(BW)=\s*([\d.]+)\s*([kmgt]i?)?B/s)");
  Record side{.key = find_in(line, R"((\w+))").text()};
  side.children.push_back(
      scalar("iops", scaled_by_prefix(find_in(line, R"((?i)IOPS=\s*([\d.]+)([km])?)"), 1, false)));
  side.children.push_back(
      scalar("bw_bytes", scaled_by_prefix(bandwidth, 2, bandwidth.text() == "bw")));
  side.children.push_back(scalar("bw", side["bw_bytes"].number()));
  const Match table = find_in(text, R"(\bc?lat percentiles \((\w)sec\):\s*\n((?:\s*\|.*\n)+))");
  const double nanoseconds = table.text() == "n" ? 1 : table.text() == "u" ? 1e3 : 1e6;
  Record percentiles{.key = "percentile"};
  const std::string cells = table.text(2);
  for (const Match& cell : Pattern(R"(([\d.]+)th=\[\s*(\d+)\])").all(cells)) {
    percentiles.children.push_back(scalar(cell.text(), cell.number(2).value_or(0) * nanoseconds));
  }
  side.children.push_back({.key = "clat_ns", .children = {percentiles}});
  return side;
}

Record job_from_text(std::string_view section, std::string_view before) {
  const Match head = find_in(section, R"(^\s*(.+?): \(groupid=(\d+), jobs=(\d+)\): err=\s*(\d+))");
  const Match depths = find_in(section, R"(IO depths\s*:(.*>=64=[\d.]+%))");
  if (!depths) throw Error("job {} is cut short", head.text());
  Record job{
      .children = {{"jobname", head.text()}, {"groupid", head.text(2)}, {"error", head.text(4)}}};
  Record options{.key = "job options"};
  for (
      const Match& line :
      Pattern(
          R"(^\s*(.+?): \(g=(\d+)\): rw=(\w+), bs=(?:\(R\) )?([^-,]+)-([^,/]+).*ioengine=(\S+), iodepth=(\d+))")
          .all(before)) {
    if (line.text() != head.text() || line.text(2) != head.text(2)) continue;
    options.children = {{"rw", line.text(3)},
                        {"bs", line.text(4) == line.text(5) ? line.text(4) : ""},
                        {"ioengine", line.text(6)},
                        {"iodepth", line.text(7)},
                        {"numjobs", head.text(3)}};
  }
  job.children.push_back(options);
  for (const std::string_view side :
       Pattern(R"(^\s*(?:read|write|trim|mixed)\s*: (?:IOPS|io)=)").sections(section)) {
    job.children.push_back(direction_from_text(side));
  }
  Record levels{.key = "iodepth_level"};
  for (const Match& level : Pattern(R"(((?:>=)?\d+)=([\d.]+)%)").all(depths.groups[1]))
    levels.children.push_back({level.text(), level.text(2)});
  job.children.push_back(levels);
  return job;
}

Record file_from_text(std::string_view text) {
  Record jobs{.key = "jobs"};
  for (const std::string_view section :
       Pattern(R"(^.+: \(groupid=\d+, jobs=\d+\): err=)").sections(text)) {
    jobs.children.push_back(job_from_text(section, text.substr(0, section.data() - text.data())));
  }
  for (const Match& line : Pattern(R"(^([345]);(fio-[^;]+);.*)").all(text)) {
    const std::vector<std::string_view> cells = split(line.groups[0], ';');
    if (cells.size() < 120) throw Error("a terse line is cut short");
    Record& job = jobs.children.emplace_back(
        Record{.children = {{"jobname", std::string(cells[2])}, {"error", std::string(cells[4])}}});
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
  return {.children = {{"fio version", find_in(text, R"(^(?:[345];)?fio[- ](\d[^;\s]*))").text()},
                       jobs}};
}

ToolResults read(std::string_view text) {
  std::vector<Record> files;
  if (contains(text, "\"fio version\"")) files = json_objects_in(text, "\"fio version\"");
  if (files.empty()) files.push_back(file_from_text(text));
  ToolResults results;
  for (const Record& file : files) {
    const std::vector<Record>& jobs = file[file["jobs"] ? "jobs" : "client_stats"].children;
    for (const Record& job : jobs) {
      ToolResult& result = results.emplace_back(read_job(job, file));
      const auto clones = std::count_if(jobs.begin(), jobs.end(), [&](const Record& other) {
        return other["jobname"].text == result.name && other["groupid"] &&
               other["groupid"].text == job["groupid"].text;
      });
      if (clones < 2) continue;
      result.warn(
          "part_of_group",
          strf("This is one of {} jobs that shared the disk, so it is not the disk's total. "
               "Use group_reporting.",
               clones));
    }
  }
  for (const Match& note : Pattern(R"(^(?:note|fio): (.+))").all(text)) {
    for (ToolResult& result : results) {
      if (note.text().starts_with("terminating on signal")) result.failure = "fio was interrupted";
      if (result.notices.size() < 5) result.warn("tool_warning", "fio said: " + note.text());
    }
  }
  return results;
}

}  // namespace

ToolReader fio_reader() {
  return {"fio", R"("fio version"|: \(groupid=\d+, jobs=\d+\)|: \(g=\d+\): rw=|^[345];fio-)", read};
}

}  // namespace wattmark
