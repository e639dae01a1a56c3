// fio's normal output. With --client, the lines that a server sends start with <its name>.

#include <cmath>
#include <map>
#include <set>

#include "formats/fio_reports.hpp"
#include "formats/pattern.hpp"
#include "model/error.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

/// With --status-interval, each job is printed many times.
constexpr size_t kMaxJobsPrinted = 100000;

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
  // The total of all clients has a prefix and no unit.
  const Match bandwidth = find_in(line, R"((?i)\b(BW)=\s*([\d.]+)\s*([kmgt]i?)?(?:(B|bit)/s| \())");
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

void add_statistics(std::string_view section, Record& job) {
  static const Pattern direction(R"(^\s*(?:read|write|trim|mixed)\s*: (?:IOPS|io)=)");
  static const Pattern depths(R"(IO depths\s*:(.*>=64=[\d.]+%))");
  static const Pattern level(R"(((?:>=)?\d+)=([\d.]+)%)");
  static const Pattern after_directions(R"(^\s*cpu\s*: usr=|Run status group)");
  const Match levels = depths.first(section);
  const std::vector<std::string_view> directions = direction.sections(section);
  if (!levels && (directions.empty() || !after_directions.first(section))) {
    job.children.push_back({"damage", strf("job {} is cut short", job["jobname"].text)});
    return;
  }
  for (const std::string_view each : directions) job.children.push_back(direction_from_text(each));
  Record& shares = job.children.emplace_back(Record{.key = "iodepth_level"});
  for (const Match& each : level.all(levels ? levels.groups[1] : ""))
    shares.children.push_back({each.text(), each.text(2)});
}

class FioTextReader {
 public:
  explicit FioTextReader(std::string_view text)
      : text_(text), version_{"fio version", find_in(text, R"(^fio[- ](\d[^;\s]*))").text()} {}

  std::vector<FioReport> read() {
    const std::vector<std::string_view> sections = head_.sections(text_);
    if (sections.empty()) return {};
    if (sections.size() > kMaxJobsPrinted)
      throw Error("it prints more than {} jobs", kMaxJobsPrinted);
    read_between_jobs(text_.substr(0, sections[0].data() - text_.data()));
    for (const std::string_view section : sections) {
      read_job(section);
      read_between_jobs(section);
    }
    end_report();
    if (!is_reported_ && reports_.back().damage.empty())
      reports_.back().damage = "its last run has started, and has no report";
    return std::move(reports_);
  }

 private:
  struct Group {
    std::map<std::string, std::vector<Record>> options;  ///< By the job's name.
    std::set<std::string> patterns;
  };

  void read_job(std::string_view section) {
    const Match head = head_.first(section);
    if (!is_in_report_) start_report(section);
    Record job{.children = {{"jobname", head.text(1)},
                            {"groupid", head.text(2)},
                            {"error", head.text(4)},
                            {"pid", head.text(5)},
                            {"hostname", host_}}};
    // With group_reporting, one result may cover jobs of several kinds.
    Group& group = groups_[head.text(2)];
    Record& options = job.children.emplace_back(Record{.key = "job options"});
    if (group.patterns.size() == 1 || head.number(3) == 1.0)
      options.children = group.options[head.text(1)];
    if (!options.children.empty()) options.children.push_back({"numjobs", head.text(3)});
    add_statistics(section, job);
    reports_.back().record.children[1].children.push_back(std::move(job));
    jobs_left_ -= head.number(3).value_or(1);
    is_reported_ = true;
    is_in_report_ = !contains(section, "Run status group") && head.text(1) != kFioTotal;
  }

  void start_report(std::string_view section) {
    reports_.push_back(
        {{.children = {version_, {"jobs"}}}, static_cast<size_t>(section.data() - text_.data())});
    reports_.back().starts_run = !is_reported_;
    jobs_left_ = jobs_started_;
    // Each server announces its report, but two that end together may announce theirs in any order.
    host_ = announced_.size() == 1 ? *announced_.begin() : "";
    if (--announcements_ > 0) return;
    announcements_ = 0;
    announced_.clear();
  }

  void end_report() {
    if (is_in_report_ && jobs_left_ > 0)
      reports_.back().damage = "it is cut short, before its last job";
    is_in_report_ = false;
  }

  void read_between_jobs(std::string_view text) {
    static const Pattern job_line(
        R"(^\s*(?:<[^<>\s]+> )?(.+?): \(g=(\d+)\): rw=(\w+), bs=(?:\(R\) )?([^-,]+)-([^,/]+).*ioengine=(\S+), iodepth=(\d+))");
    static const Pattern start(R"(^Starting (\d+) (?:process|thread))");
    static const Pattern announcement(R"(<([^<>\s]+)> *$)");
    const std::vector<Match> lines = job_line.all(text);
    const std::vector<Match> starts = start.all(text);
    if (!lines.empty() || !starts.empty()) {
      end_report();
      is_reported_ = false;
    }
    if (!lines.empty()) groups_.clear();
    for (const Match& line : lines) {
      Group& group = groups_[line.text(2)];
      group.patterns.insert(line.text(3));
      group.options[line.text(1)] = {{"rw", line.text(3)},
                                     {"bs", line.text(4) == line.text(5) ? line.text(4) : ""},
                                     {"ioengine", line.text(6)},
                                     {"iodepth", line.text(7)}};
    }
    if (!starts.empty()) jobs_started_ = starts.back().number().value_or(0);
    for (const Match& host : announcement.all(is_client_ ? text : "")) {
      announced_.insert(host.text());
      ++announcements_;
    }
  }

  const Pattern head_{
      R"(^[ \t]*(?:<[^<>\s]+> )?(.+?): \(groupid=(\d+), jobs=(\d+)\): err=\s*(\d+)(?:.*?pid=(\d+))?)"};
  std::string_view text_;
  bool is_client_ = static_cast<bool>(find_in(text_, R"(^hostname=\S+, be=)"));
  Record version_;
  std::vector<FioReport> reports_;
  std::map<std::string, Group> groups_;
  std::set<std::string> announced_;
  int announcements_ = 0;
  std::string host_;
  double jobs_started_ = 0;
  double jobs_left_ = 0;
  bool is_in_report_ = false;
  bool is_reported_ = false;
};

}  // namespace

std::vector<FioReport> fio_text_reports(std::string_view text) {
  return FioTextReader(text).read();
}

}  // namespace wattmark
