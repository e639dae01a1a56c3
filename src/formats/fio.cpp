// The jobs in fio's JSON, normal and terse output.

#include <map>
#include <system_error>
#include <utility>

#include "formats/embedded_json.hpp"
#include "formats/fio_reports.hpp"
#include "formats/pattern.hpp"
#include "formats/tool_output.hpp"
#include "model/strf.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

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
  if (result.name != kFioTotal) result.host.name = job["hostname"].text;
  result.described.tool.version = find_in(file["fio version"].text, R"(^(?:fio[- ])?(.+))").text();
  if (const auto ended = file["timestamp"].number())
    result.unix_start = Seconds(*ended - job["elapsed"].number().value_or(0));
  result.set("pattern", pattern);
  result.set("block_size", size_text(option("bs", "blocksize")));
  result.set("engine", option("ioengine"));
  result.set("depth", option("iodepth"));
  result.set("size", size_text(option("size")));
  result.set("jobs", option("numjobs"));
  if (job["damage"]) {
    result.mark_unreadable(job["damage"].text);
    return result;
  }
  // Only the JSON lists every option, so only there does a missing one mean its default.
  if (file["timestamp"] && job["job options"] && !job["mixes direct"]) {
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

const std::vector<Record>& jobs_of(const FioReport& report) {
  return report.record.either("jobs", "client_stats").children;
}

/// Only the JSON says.
bool has_time_left(const FioReport& report) {
  return !jobs_of(report).empty() && jobs_of(report)[0]["eta"].number() > 0.0;
}

bool is_damaged(const FioReport& report) {
  return !report.damage.empty() || std::ranges::any_of(jobs_of(report), [](const Record& job) {
    return job["damage"].exists;
  });
}

/// --status-interval prints the running totals again and again, and only the last is a result.
bool is_continued_by(const FioReport& report, const FioReport& next) {
  if (report.record["jobs"].children.empty() || next.starts_run) return false;
  const Record& job = report.record["jobs"].children[0];
  // A job that had time left at one report is in the next, even if it cannot be read there.
  if (has_time_left(report) && (!report.damage.empty() || !next.damage.empty())) return true;
  if (next.record["jobs"].children.empty()) return false;
  const Record& later = next.record["jobs"].children[0];
  if (job["pid"]) {
    return job["pid"].number() > 0.0 && job["pid"].text == later["pid"].text &&
           job["hostname"].text == later["hostname"].text;
  }
  // A job that had run for longer than the time between two reports was running at the first.
  const double between = next.record["timestamp_ms"].number().value_or(0) -
                         report.record["timestamp_ms"].number().value_or(0);
  return job["jobname"].text == later["jobname"].text && between > 0 &&
         longest_runtime(later) > between;
}

/// The total of `fio --client` lists no options, so it is given those that its jobs share.
Record with_shared_options(Record total, const std::vector<const Record*>& jobs) {
  std::erase_if(total.children, [](const Record& child) { return child.key == "job options"; });
  if (jobs.empty() || !(*jobs[0])["job options"]) return total;
  Record options{.key = "job options"};
  for (const std::string name :
       {"rw", "readwrite", "bs", "blocksize", "ioengine", "iodepth", "direct", "buffered"}) {
    const Record& first = (*jobs[0])["job options"][name];
    const bool is_shared = std::ranges::all_of(
        jobs, [&](const Record* job) { return (*job)["job options"][name].text == first.text; });
    // An empty one hides the global option.
    if (first || !is_shared) options.children.push_back({name, is_shared ? first.text : ""});
    if (!is_shared && (name == "direct" || name == "buffered"))
      total.children.push_back({.key = "mixes direct"});
  }
  total.children.push_back(std::move(options));
  return total;
}

/// `summed` gathers the servers' jobs since the last total.
void read_report(const FioReport& report, std::vector<const Record*>& summed, ToolOutput& output) {
  const auto group_of = [](const Record& job) {
    return strf("{} {} {}", job["hostname"].text, job["port"].text, job["groupid"].text);
  };
  const auto is_total = [](const Record& job) { return job["jobname"].text == kFioTotal; };
  check_result_count(output.results.size() + jobs_of(report).size());
  std::map<std::string, int> groups;
  for (const Record& job : jobs_of(report))
    groups[group_of(job)] += job["groupid"] && !is_total(job) ? 1 : 0;
  for (const Record& job : jobs_of(report)) {
    if (is_total(job)) {
      output.add(read_job(with_shared_options(job, std::exchange(summed, {})), report.record));
      continue;
    }
    summed.push_back(&job);
    ToolResult& result = output.add(read_job(job, report.record));
    const int group_size = groups[group_of(job)];
    if (group_size < 2 || result.is_unreadable) continue;
    result.warn(code::kPartOfGroup,
                strf("This is one of {} jobs that shared the disk, so it is not the disk's total.",
                     group_size),
                "Use group_reporting.");
  }
  if (!report.damage.empty()) output.left_out.push_back(report.damage);
}

std::vector<FioReport> fio_reports_in(std::string_view text) {
  std::vector<FioReport> reports;
  if (contains(text, "\"fio version\"")) {
    for (EmbeddedJson& json : find_json(text, "\"fio version\"", {"jobs", "client_stats"})) {
      reports.push_back({std::move(json.record),
                         static_cast<size_t>(json.text.data() - text.data()), json.damage});
    }
  }
  if (reports.empty()) reports = fio_text_reports(text);
  return reports.empty() ? fio_terse_reports(text) : reports;
}

ToolOutput read_fio(std::string_view text) {
  constexpr size_t kMaxWarnings = 5;
  std::vector<Match> notes = Pattern(R"(^(?:note|fio): (.+))").all(text);
  std::vector<size_t> signals;
  for (const Match& note : notes) {
    if (note.groups[1].starts_with("terminating on signal"))
      signals.push_back(note.groups[0].data() - text.data());
  }
  const bool is_client = static_cast<bool>(find_in(text, R"(All clients|"client_stats")"));
  const std::vector<FioReport> reports = fio_reports_in(text);
  ToolOutput output;
  std::vector<const Record*> summed;
  auto signal = signals.begin();
  bool is_in_series = false;
  for (const FioReport& report : reports) {
    const bool is_last = &report == &reports.back();
    const bool ends_series =
        std::exchange(is_in_series, !is_last && is_continued_by(report, (&report)[1]));
    if (is_in_series) continue;
    const size_t first = output.results.size();
    read_report(report, summed, output);
    // fio says that it was interrupted, and then reports on what it had done.
    const auto later =
        is_last ? signals.end() : std::lower_bound(signal, signals.end(), report.position);
    const bool is_interrupted = is_client ? !signals.empty() : later != signal;
    signal = later;
    const bool may_be_running = is_damaged(report) && (ends_series || has_time_left(report));
    for (size_t i = first; i < output.results.size(); ++i) {
      ToolResult& result = output.results[i];
      if (is_interrupted) {
        result.failure = "fio was interrupted";
      } else if (may_be_running) {
        result.mark_unreadable("it is cut short, among the running totals of --status-interval");
      } else if (ends_series && has_time_left(report)) {
        result.warn(
            code::kPartUnreadable,
            "fio's last report says that it had time left, so these may be running totals.");
      }
    }
  }
  notes.resize(std::min(notes.size(), kMaxWarnings));
  for (ToolResult& result : output.results) {
    for (const Match& note : notes) {
      if (result.diagnostics.size() < kMaxWarnings)
        result.warn(code::kToolWarning, "fio said: " + note.text());
    }
  }
  return output;
}

}  // namespace

const ToolReader kFioReader{
    "fio", R"("fio version"|: \(groupid=\d+, jobs=\d+\)|: \(g=\d+\): rw=|^[345];fio-)", read_fio};

}  // namespace wattmark
