#include "formats/fio_text.hpp"

#include <cmath>
#include <utility>

#include "formats/pattern.hpp"
#include "model/error.hpp"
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
  Record side{.key = find_in(line, R"((\w+))").text()};
  side.children.push_back(
      scalar("iops", scaled_by_prefix(find_in(line, R"((?i)IOPS=\s*([\d.]+)([km])?)"), 1, false)));
  std::optional<double> bytes = scaled_by_prefix(bandwidth, 2, bandwidth.text() == "bw");
  if (bytes && bandwidth.text(4) == "bit") *bytes /= 8;
  side.children.push_back(scalar("bw_bytes", bytes));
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
  Record job{.children = {{"jobname", head.text()},
                          {"groupid", head.text(2)},
                          {"error", head.text(4)},
                          {"jobs", head.text(3)},
                          {"pid", find_in(section, R"(pid=(\d+))").text()}}};
  Record options{.key = "job options"};
  for (
      const Match& line :
      Pattern(
          R"(^\s*(.+?): \(g=(\d+)\): rw=(\w+), bs=(?:\(R\) )?([^-,]+)-([^,/]+).*ioengine=(\S+), iodepth=(\d+))")
          .all(before)) {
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

}  // namespace

std::vector<Record> fio_reports_in(std::string_view text) {
  const Record version{"fio version", find_in(text, R"(^(?:[345];)?fio[- ](\d[^;\s]*))").text()};
  std::vector<Record> reports;
  bool is_open = false;
  double missing = 0;
  for (const std::string_view section :
       Pattern(R"(^.+: \(groupid=\d+, jobs=\d+\): err=)").sections(text)) {
    const std::string_view before = text.substr(0, section.data() - text.data());
    if (!is_open) {
      reports.push_back({.children = {version, {"jobs"}}});
      const std::vector<Match> starts =
          Pattern(R"(^Starting (\d+) (?:process|thread))").all(before);
      missing = starts.empty() ? 0 : starts.back().number().value_or(0);
    }
    missing -= reports.back()
                   .children[1]
                   .children.emplace_back(job_from_text(section, before))["jobs"]
                   .number()
                   .value_or(1);
    is_open = !contains(section, "Run status group");
  }
  if (is_open && missing > 0) throw Error("it is cut short, before its last job");
  if (reports.empty()) reports.push_back({.children = {version, terse_jobs(text)}});
  return reports;
}

}  // namespace wattmark
