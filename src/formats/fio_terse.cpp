// fio's terse output, versions 3 to 5. It has no time and no PID, so the running totals of
// --status-interval are told from other jobs of the same name by how their counters grow.

#include <algorithm>
#include <array>
#include <map>

#include "formats/fio_reports.hpp"
#include "formats/pattern.hpp"
#include "formats/tool_output.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr size_t kFewestCells = 120;
constexpr size_t kMaxClones = 1024;
/// In milliseconds. The clones of one job end closer together than this.
constexpr double kShortestInterval = 200;
/// In milliseconds: the time that fio may take to start its jobs.
constexpr double kStartingTime = 1500;

/// Where the cells of reading and of writing start.
std::array<size_t, 2> direction_starts(const std::vector<std::string_view>& cells) {
  return {5, cells[0] == "5" ? size_t{52} : size_t{46}};
}

struct TerseLine {
  struct Counters {
    double kibibytes = 0;
    double runtime = 0;
    double least_latency = 0;
    double most_latency = 0;
    double mean_latency = 0;

    bool operator==(const Counters&) const = default;
  };

  std::string_view text;
  bool is_whole = false;
  std::array<Counters, 2> directions;
  bool is_superseded = false;
  bool ends_series = false;

  double runtime() const { return std::max(directions[0].runtime, directions[1].runtime); }
  double kibibytes() const { return directions[0].kibibytes + directions[1].kibibytes; }

  /// Whether one job could have printed this line and later that one.
  bool may_grow_into(const TerseLine& later) const {
    return std::ranges::equal(directions, later.directions, [](const auto& a, const auto& b) {
      return a.kibibytes == 0 ||
             (a.kibibytes <= b.kibibytes && a.runtime <= b.runtime &&
              a.least_latency >= b.least_latency && a.most_latency <= b.most_latency);
    });
  }
};

TerseLine scan_terse_line(std::string_view text, const std::vector<std::string_view>& cells) {
  TerseLine line{text, cells.size() >= kFewestCells};
  for (size_t i = 0; line.is_whole && i < line.directions.size(); ++i) {
    const auto cell = [&](size_t offset) {
      return parse_number(cells[direction_starts(cells)[i] + offset]).value_or(0);
    };
    line.directions[i] = {cell(0), cell(3), cell(8), cell(9), cell(10)};
  }
  return line;
}

using TerseLines = std::vector<TerseLine*>;

bool block_grows(const TerseLines& lines, size_t first, size_t clones) {
  if (first + 2 * clones > lines.size()) return false;
  for (size_t i = first; i < first + clones; ++i) {
    if (!lines[i]->may_grow_into(*lines[i + clones])) return false;
  }
  return true;
}

/// How many lines make one report, if the running totals start at `first`; or else 0.
size_t clones_in_series(const TerseLines& lines, size_t first) {
  const TerseLine& start = *lines[first];
  for (size_t clones = 1; clones <= kMaxClones && first + clones < lines.size(); ++clones) {
    const TerseLine& next = *lines[first + clones];
    const double step = next.runtime() - start.runtime();
    if (step < kShortestInterval || next.kibibytes() <= start.kibibytes()) continue;
    if (!block_grows(lines, first, clones)) return 0;
    // A short run and then a long one also grow, but not by a steady step.
    const bool is_steady =
        step <= start.runtime() + kStartingTime ||
        (block_grows(lines, first + clones, clones) &&
         lines[first + 2 * clones]->runtime() - next.runtime() < step + kShortestInterval);
    return is_steady ? clones : 0;
  }
  return 0;
}

/// `lines` are those of one name and group. Returns whether any were running totals.
bool mark_running_totals(const TerseLines& lines) {
  bool has_any = false;
  size_t others = 0;
  for (size_t i = 0; i < lines.size();) {
    const size_t clones = clones_in_series(lines, i);
    if (clones == 0) {
      check_result_count(++others);
      ++i;
      continue;
    }
    has_any = true;
    for (; block_grows(lines, i, clones); i += clones) {
      for (size_t clone = 0; clone < clones; ++clone) lines[i + clone]->is_superseded = true;
    }
    for (const size_t end = i + clones; i < end; ++i) lines[i]->ends_series = true;
  }
  return has_any;
}

/// Among running totals, a job is also printed before it starts, and again after it has ended.
void mark_idle_totals(const TerseLines& lines) {
  for (size_t i = 0; i < lines.size(); ++i) {
    for (size_t later = i + 1; later < std::min(lines.size(), i + 1 + kMaxClones); ++later) {
      if (lines[i]->is_superseded || lines[i]->ends_series) break;
      lines[i]->is_superseded =
          lines[i]->kibibytes() == 0 || lines[i]->directions == lines[later]->directions;
    }
  }
}

Record terse_job(const TerseLine& line, bool may_be_running) {
  const std::vector<std::string_view> cells = split(line.text, ';');
  Record job{.children = {{"jobname", std::string(cells[2])}}};
  if (!line.is_whole || may_be_running) {
    job.children.push_back({"damage", line.is_whole
                                          ? "it is cut short, after this job's running totals"
                                          : "a terse line is cut short, or has mixed directions"});
    return job;
  }
  job.children.push_back({"groupid", std::string(cells[3])});
  job.children.push_back({"error", std::string(cells[4])});
  const auto [read, write] = direction_starts(cells);
  for (const auto& [name, at] : {std::pair("read", read), {"write", write}}) {
    Record percentiles{.key = "percentile"};
    for (size_t i = at + 12; i < at + 32; ++i) {
      const size_t sign = cells[i].find("%=");
      if (sign == std::string_view::npos) continue;
      percentiles.children.push_back(
          {std::string(cells[i].substr(0, sign)), std::string(cells[i].substr(sign + 2))});
    }
    job.children.push_back({name,
                            "",
                            {{"bw", std::string(cells[at + 1])},
                             {"iops", std::string(cells[at + 2])},
                             {"clat", "", {percentiles}}}});
  }
  return job;
}

}  // namespace

std::vector<FioReport> fio_terse_reports(std::string_view text) {
  const std::vector<Match> matches = Pattern(R"(\b[345];(fio-[^;\n]+);.*)").all(text);
  if (matches.empty()) return {};
  std::vector<TerseLine> lines;
  lines.reserve(matches.size());
  std::map<std::pair<std::string_view, std::string_view>, TerseLines> by_job;
  std::map<std::string_view, const TerseLine*> last_damaged;
  for (const Match& match : matches) {
    const std::vector<std::string_view> cells = split(match.groups[0], ';');
    TerseLine& line = lines.emplace_back(scan_terse_line(match.groups[0], cells));
    if (line.is_whole) {
      by_job[{cells[2], cells[3]}].push_back(&line);
    } else {
      last_damaged[cells[2]] = &line;
    }
  }
  bool has_running_totals = false;
  for (const auto& entry : by_job) has_running_totals |= mark_running_totals(entry.second);
  for (const auto& entry : by_job) {
    if (has_running_totals) mark_idle_totals(entry.second);
  }
  Record jobs{.key = "jobs"};
  for (const TerseLine& line : lines) {
    if (line.is_superseded) continue;
    check_result_count(jobs.children.size());
    const auto damaged = last_damaged.find(split(line.text, ';')[2]);
    const bool is_cut_later =
        !lines.back().is_whole || (damaged != last_damaged.end() && damaged->second > &line);
    jobs.children.push_back(terse_job(line, line.ends_series && is_cut_later));
  }
  return {{{.children = {{"fio version", matches[0].text()}, std::move(jobs)}}}};
}

}  // namespace wattmark
