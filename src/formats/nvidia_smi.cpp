#include "formats/nvidia_smi.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "model/error.hpp"
#include "text/numbers.hpp"

namespace wattmark {
namespace {

/// These are sorted in memory. It is twice what a spreadsheet holds.
constexpr size_t kMaxUnsortedRows = size_t{1} << 21;

DateOrder find_date_order(SmiRows rows) {
  std::string ambiguity;
  while (rows.next()) {
    if (rows.stamp().implies != DateOrder::unknown) return rows.stamp().implies;
    if (!rows.stamp().ambiguous || !ambiguity.empty()) continue;
    ambiguity = strf(
        "line {}: '{}' could have its day or its month first. Save the dates with the "
        "year first, as nvidia-smi does",
        rows.line(), rows.stamp_text());
  }
  if (!ambiguity.empty()) throw Error("{}", ambiguity);
  return DateOrder::unknown;
}

/// Counts the rows with a cell that cannot be read, to tell damage from the wrong columns.
class BadCells {
 public:
  Reading read(const SmiRows& rows) {
    std::string fault;
    const Reading reading = rows.reading(fault);
    ++rows_;
    if (reading.has(Channel::power)) ++with_power_;
    if (!fault.empty() && bad_++ == 0) first_ = std::move(fault);
    return reading;
  }

  /// A warning, if there were any. Throws if there were too many.
  std::optional<Diagnostic> verdict(bool has_header) const {
    if (bad_ == 0) return std::nullopt;
    if (!has_header && (bad_ == rows_ || (bad_ > 1 && bad_ * 100 > rows_)))
      throw Error("{}. Check the order of --columns", first_);
    if (bad_ * 2 > rows_ && with_power_ * 2 <= rows_) throw Error("{}", first_);
    return Diagnostic(code::kPartUnreadable,
                      strf("Cells that cannot be read are left out of {}, starting at {}.",
                           counted(bad_, "row"), first_));
  }

 private:
  size_t rows_ = 0;
  size_t with_power_ = 0;
  size_t bad_ = 0;
  std::string first_;
};

}  // namespace

NvidiaSmiLog::NvidiaSmiLog(ByteSource source, std::vector<std::string> columns, TimeZone zone,
                           size_t gpu_count)
    : source_(std::move(source)), columns_(std::move(columns)), zone_(std::move(zone)) {
  SmiRows first(source_, columns_, order_);
  if (!first.next()) {
    if (first.saw_header()) throw Error("the log has no whole row");
    throw Error(
        "this is not a log of nvidia-smi --query-gpu, nor any output that wattmark import --help "
        "lists");
  }
  if (!first.stamp().has_seconds) {
    throw Error(
        "line {}: '{}' has lost its seconds, as a spreadsheet does to it. Use the original log",
        first.line(), first.stamp_text());
  }
  has_utc_offset_ = first.stamp().offset.has_value();
  const std::string_view date = first.stamp_text();
  if (date.size() < 4 || !parse_count(date.substr(0, 4))) {
    order_ = find_date_order(SmiRows(source_, columns_, order_));
  }
  driver_ = first.fact("driver_version");
  has_labels_ = first.has_labels();
  SmiNaming naming{.uses_maybe_index = maybe_index_names_gpus(SmiRows(source_, columns_, order_))};
  scan_log(naming, gpu_count);
  if (gpu_count > 0 && gpu_count == gpus_.count_without_tasks()) {
    naming.uses_tasks = false;
    scan_log(naming, gpu_count);
  }
  if (gpus_.are_all_named() && !needs_sorting_) return;
  // Only now is it known which GPU each row is of, and in what order.
  clock_ = {};
  for_each_reading([&](const Reading& reading) { clock_.add(reading.time, reading.device); });
}

void NvidiaSmiLog::for_each_row(const std::function<void(const SmiRows&, Seconds)>& take) const {
  SmiRows rows(source_, columns_, order_);
  TimeZone zone = zone_;
  std::optional<Seconds> time;
  while (rows.next()) {
    const Stamp& stamp = rows.stamp();
    time = stamp.offset ? stamp.wall_clock - *stamp.offset : zone.to_unix(stamp.wall_clock, time);
    take(rows, *time);
  }
  // The last call has no row, and lets the caller see how many were skipped.
  take(rows, Seconds(-1));
}

void NvidiaSmiLog::scan_log(SmiNaming naming, size_t gpu_count) {
  gpus_ = SmiGpus(naming);
  clock_ = {};
  SmiGpus::LogTraits log{.gpu_count = gpu_count, .has_labels = has_labels_};
  Seconds previous;
  size_t count = 0;
  size_t backward = 0;
  size_t new_gpus_backward = 0;
  for_each_row([&](const SmiRows& rows, Seconds time) {
    log.writers = rows.leading_headers();
    if (time < Seconds(0)) return;
    const bool goes_back = ++count > 1 && time < previous - LogClock::kJitter;
    previous = time;
    log.has_fractions = log.has_fractions || rows.stamp().has_fraction;
    const size_t known = gpus_.series_count();
    const size_t series = gpus_.add_row(rows, time);
    clock_.add(time, series);
    if (goes_back) ++backward;
    if (goes_back && series == known) ++new_gpus_backward;
  });
  if (gpus_.tasks_follow_each_other()) return scan_log({naming.uses_maybe_index, false}, gpu_count);
  // A clock is set back now and then. More than that, and the rows have been sorted another way.
  needs_sorting_ = new_gpus_backward > 0 || (backward > 1 && backward * 50 > count) ||
                   (backward > 0 && gpus_.has_several_sources());
  if (needs_sorting_ && count > kMaxUnsortedRows)
    throw Error("it has more than {} rows, and they are out of order. Sort them by time",
                kMaxUnsortedRows);
  gpus_.count_gpus(log);
  // A poll's rows are held back until it ends, which puts them behind those of other hosts.
  for (size_t series = 0; gpus_.series_count() > 1 && series < gpus_.series_count(); ++series)
    needs_sorting_ = needs_sorting_ || gpus_.polls(series).longest_step;
  if (needs_sorting_ && count > kMaxUnsortedRows)
    throw Error("it has more than {} rows of several hosts, and no index. Give --gpu-count",
                kMaxUnsortedRows);
}

Diagnostics NvidiaSmiLog::for_each_in_file_order(const ReadingHandler& take) const {
  size_t skipped = 0;
  BadCells cells;
  Diagnostics found;
  std::vector<std::vector<Reading>> unfinished(gpus_.series_count());
  const auto finish_poll = [&](size_t series) {
    std::vector<Reading>& poll = unfinished[series];
    const size_t gpus = std::max<size_t>(gpus_.polls(series).gpus, 1);
    // A poll of the wrong size is skipped, since it is unknown which GPU's row is missing.
    if (poll.size() % gpus != 0) skipped += poll.size();
    for (size_t i = 0; poll.size() % gpus == 0 && i < poll.size(); ++i) {
      poll[i].device = static_cast<int>(gpus_.first_gpu(series) + i % gpus);
      take(poll[i]);
    }
    poll.clear();
  };
  std::vector<size_t> turns(gpus_.series_count());
  for_each_row([&](const SmiRows& rows, Seconds time) {
    if (time < Seconds(0)) {
      skipped += rows.skipped();
      if (const auto warning = cells.verdict(rows.has_own_header())) found.push_back(*warning);
      return;
    }
    const std::optional<size_t> series = gpus_.series_of(rows);
    if (!series || gpus_.polls(*series).gpus == 0) {
      ++skipped;
      return;
    }
    const Polls& polls = gpus_.polls(*series);
    Reading reading = cells.read(rows);
    reading.time = time;
    // Holding back one series' poll would put its rows behind those of the others.
    if (polls.gpus == 1 || (unfinished.size() > 1 && !polls.longest_step)) {
      reading.device = static_cast<int>(gpus_.first_gpu(*series) + turns[*series]++ % polls.gpus);
      return take(reading);
    }
    std::vector<Reading>& poll = unfinished[*series];
    if (!poll.empty() && polls.longest_step &&
        std::abs((time - poll.back().time).value) > polls.longest_step->value)
      finish_poll(*series);
    poll.push_back(reading);
    if (!polls.longest_step && poll.size() == polls.gpus) finish_poll(*series);
  });
  for (size_t series = 0; series < unfinished.size(); ++series) finish_poll(series);
  if (skipped > 0) {
    found.emplace_back(code::kRowsSkipped,
                       strf("Left out as cut short or damaged: {}.", counted(skipped, "row")));
  }
  return found;
}

Diagnostics NvidiaSmiLog::for_each_reading(const ReadingHandler& take) const {
  if (!needs_sorting_) return for_each_in_file_order(take);
  std::deque<Reading> all;
  std::vector<std::pair<double, size_t>> order;
  Diagnostics found = for_each_in_file_order([&](const Reading& reading) {
    order.emplace_back(reading.time.value, all.size());
    all.push_back(reading);
  });
  std::sort(order.begin(), order.end());
  for (const auto& [time, position] : order) take(all[position]);
  return found;
}

void NvidiaSmiLog::describe(RunHeader& header) const {
  header.unix_anchor = header.boot_anchor = clock_.first();
  // The pauses between one GPU's bursts are not gaps.
  header.plan.interval = std::max(clock_.period(), gpus_.polls(0).pause);
  if (header.host.name.empty() && !has_labels_) header.host.name = gpus_.only_host();
  header.host.driver = driver_;
  header.origin->kind = "nvidia-smi";
  header.origin->timezone = has_utc_offset_ ? "" : zone_.name();
}

void NvidiaSmiLog::replay(JournalSink& sink) const {
  // Seconds since 1970 in a double are a little off the milliseconds that the log had.
  const auto since_start = [&](Seconds time) {
    return Seconds(std::round((time - clock_.first()).value * 1e5) / 1e5);
  };
  const auto warn = [&](const auto&... parts) {
    sink.add_event({Seconds(0), Diagnostic(parts...)});
  };
  GpusFound found{.gpus = gpus_.facts(), .driver = driver_};
  std::ranges::sort(found.gpus, {}, &GpuFacts::index);
  sink.add_event({Seconds(0), found});
  for (const Diagnostic& each : gpus_.diagnostics()) warn(each);
  if (clock_.steps_back() > 0) {
    warn(code::kClockStepped,
         strf("The log's clock goes back {}, and the real time across each step is "
              "unknown and left out. If summer time ended, give --timezone.",
              counted(clock_.steps_back(), "time")));
  }
  sink.add_event({Seconds(0), TrialStarted{}});
  sink.add_event({since_start(clock_.last()), TrialEnded{}});
  sink.add_event({since_start(clock_.last()), RunEnded{}});
  LogClock clock;
  const Diagnostics damage = for_each_reading([&](Reading& reading) {
    reading.time = since_start(clock.add(reading.time, reading.device));
    reading.device = gpus_.facts()[reading.device].index;
    if (!reading.empty()) sink.add_reading(kGpuSampler, reading);
  });
  for (const Diagnostic& each : damage) warn(each);
}

}  // namespace wattmark
