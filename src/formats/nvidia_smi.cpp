#include "formats/nvidia_smi.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "model/error.hpp"
#include "text/numbers.hpp"

namespace wattmark {
namespace {

/// Enough rows to find the pattern of a log's polls.
constexpr size_t kSampleRows = 20000;
constexpr size_t kMaxGpus = 256;
/// These are sorted in memory. It is twice what a spreadsheet holds.
constexpr size_t kMaxUnsortedRows = size_t{1} << 21;

GpuFacts facts_in(const SmiRows& rows, int position) {
  const auto number = [&]<class T>(std::string_view name, std::optional<T>& fact) {
    const std::optional<double> value = rows.fact_number(name);
    if (value && (!std::is_same_v<T, int> || *value < 1e6)) fact = static_cast<T>(*value);
  };
  GpuFacts gpu{.index = parse_count(rows.fact("index")).value_or(position),
               .uuid = std::string(rows.fact("uuid")),
               .name = std::string(rows.fact("name")),
               .vendor = "NVIDIA",
               .pci_address = std::string(rows.fact("pci.bus_id")),
               .compute_capability = std::string(rows.fact("compute_cap")),
               .power_limit = rows.reading().get<Watts>(Channel::power_limit)};
  number("memory.total", gpu.memory);
  number("power.default_limit", gpu.default_power_limit);
  number("clocks.max.sm", gpu.max_clock);
  number("clocks.max.memory", gpu.max_memory_clock);
  number("pcie.link.gen.max", gpu.max_pcie_generation);
  number("pcie.link.width.max", gpu.max_pcie_width);
  const auto has = [&](std::string_view name) { return !rows.fact(name).empty(); };
  if (!has("power.draw") && !has("power.draw.instant") && !has("power.draw.average") &&
      (has("module.power.draw.instant") || has("module.power.draw.average"))) {
    gpu.power_scope = PowerScope::module;
  }
  return gpu;
}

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

}  // namespace

NvidiaSmiLog::NvidiaSmiLog(ByteSource source, std::vector<std::string> columns, TimeZone zone,
                           size_t gpu_count)
    : source_(std::move(source)),
      columns_(std::move(columns)),
      zone_(std::move(zone)),
      polls_{gpu_count} {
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
  scan_log();
  if (!identities_.empty() && !needs_sorting_) return;
  // Only now is it known which GPU each row is of, and in what order.
  clock_ = {};
  unplaced_rows_ =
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

void NvidiaSmiLog::add_gpu(const SmiRows& rows) {
  if (gpus_.size() == kMaxGpus) throw Error("line {}: more than {} GPUs", rows.line(), kMaxGpus);
  gpus_.push_back(facts_in(rows, static_cast<int>(gpus_.size())));
  const auto has_its_index = [&](const GpuFacts& gpu) { return gpu.index == gpus_.back().index; };
  if (std::ranges::count_if(gpus_, has_its_index) > 1) {
    throw Error(
        "line {}: a second card has the index {}. Give each machine's log as a file of its own",
        rows.line(), gpus_.back().index);
  }
  if (driver_.empty()) driver_ = rows.fact("driver_version");
}

size_t NvidiaSmiLog::position_of(const std::string& identity, size_t previous) const {
  // Rows nearly always list the GPUs in rotation.
  const size_t next = previous + 1 < identities_.size() ? previous + 1 : 0;
  if (next < identities_.size() && identities_[next] == identity) return next;
  return std::find(identities_.begin(), identities_.end(), identity) - identities_.begin();
}

void NvidiaSmiLog::scan_log() {
  std::vector<Seconds> times;
  std::vector<double> names;
  std::vector<double> watts;
  Seconds previous;
  size_t gpu = 0;
  size_t count = 0;
  size_t backward = 0;
  size_t new_gpus_backward = 0;
  bool has_fractions = false;
  for_each_row([&](const SmiRows& rows, Seconds time) {
    cut_rows_ = rows.skipped();
    if (time < Seconds(0)) return;
    const std::string identity = rows.identity();
    const bool goes_back = ++count > 1 && time < previous - LogClock::kJitter;
    if (goes_back) ++backward;
    previous = time;
    has_fractions = has_fractions || rows.stamp().has_fraction;
    if (times.size() < kSampleRows) {
      times.push_back(time);
      names.push_back(
          static_cast<double>(std::hash<std::string_view>()(rows.fact("name")) % 1000003));
      watts.push_back(rows.reading().get(Channel::power).value_or(0));
    }
    if (identity.empty()) {
      // Until the size of a poll is known, any of the first rows may be a new card.
      if (identities_.empty() && count <= 32) add_gpu(rows);
      ++unplaced_rows_;
      return;
    }
    gpu = position_of(identity, gpu);
    clock_.add(time, gpu);
    if (gpu == identities_.size()) {
      if (identities_.empty()) gpus_.clear();
      identities_.emplace_back(identity);
      add_gpu(rows);
      if (goes_back) ++new_gpus_backward;
    }
  });
  // A clock is set back now and then. More than that, and the rows have been sorted another way.
  needs_sorting_ = new_gpus_backward > 0 || (backward > 1 && backward * 50 > count);
  if (needs_sorting_ && count > kMaxUnsortedRows)
    throw Error("it has more than {} rows, and they are out of order. Sort them by time",
                kMaxUnsortedRows);
  if (!identities_.empty()) {
    polls_ = {};
    return;
  }
  if (needs_sorting_) std::sort(times.begin(), times.end());
  if (polls_.gpus == 0) {
    polls_ = find_polls(times, names, watts);
    is_count_inferred_ = true;
    if (polls_.gpus == 1) suspected_gpus_ = suspected_gpus(times, watts);
  }
  if (polls_.gpus > 1 && ((!has_fractions && is_count_inferred_) || needs_sorting_)) {
    throw Error(
        "rows share a time stamp, and could be of one GPU or of several. Add index to "
        "--query-gpu, or give --gpu-count");
  }
  gpus_.resize(polls_.gpus);
}

size_t NvidiaSmiLog::for_each_in_file_order(const ReadingHandler& take) const {
  size_t skipped = 0;
  size_t gpu = 0;
  std::vector<Reading> poll;
  const auto finish_poll = [&] {
    // A poll of the wrong size is skipped, since it is unknown which GPU's row is missing.
    if (poll.size() % polls_.gpus != 0) skipped += poll.size();
    for (size_t i = 0; poll.size() % polls_.gpus == 0 && i < poll.size(); ++i) {
      poll[i].device = static_cast<int>(i % polls_.gpus);
      take(poll[i]);
    }
    poll.clear();
  };
  for_each_row([&](const SmiRows& rows, Seconds time) {
    if (time < Seconds(0)) return finish_poll();
    Reading reading = rows.reading();
    reading.time = time;
    if (polls_.gpus > 1) {
      if (!poll.empty() && polls_.longest_step &&
          std::abs((time - poll.back().time).value) > polls_.longest_step->value)
        finish_poll();
      poll.push_back(reading);
      if (!polls_.longest_step && poll.size() == polls_.gpus) finish_poll();
      return;
    }
    gpu = position_of(rows.identity(), gpu);
    reading.device = static_cast<int>(gpu);
    if (identities_.empty() || gpu < identities_.size()) return take(reading);
    ++skipped;
  });
  return skipped;
}

size_t NvidiaSmiLog::for_each_reading(const ReadingHandler& take) const {
  if (!needs_sorting_) return for_each_in_file_order(take);
  std::deque<Reading> all;
  std::vector<std::pair<double, size_t>> order;
  const size_t skipped = for_each_in_file_order([&](const Reading& reading) {
    order.emplace_back(reading.time.value, all.size());
    all.push_back(reading);
  });
  std::sort(order.begin(), order.end());
  for (const auto& [time, position] : order) take(all[position]);
  return skipped;
}

void NvidiaSmiLog::describe(RunHeader& header) const {
  header.unix_anchor = header.boot_anchor = clock_.first();
  header.plan.interval = clock_.period();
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
  GpusFound found{.gpus = gpus_, .driver = driver_};
  std::ranges::sort(found.gpus, {}, &GpuFacts::index);
  sink.add_event({Seconds(0), found});
  if (suspected_gpus_ > 1) {
    warn(code::kGpusUnclear,
         strf("The log has no index column and is read as one GPU, but its power repeats every "
              "{0} rows. "
              "If it is of {0} GPUs, every figure is wrong: give --gpu-count {0}.",
              suspected_gpus_));
  }
  if (polls_.gpus > 1 && is_count_inferred_) {
    warn(code::kGpusInferred,
         strf("The log has no index column. Its rows come {0} at a time, so they "
              "are read as {0} GPUs.",
              polls_.gpus));
  }
  if (const size_t skipped = cut_rows_ + unplaced_rows_; skipped > 0) {
    warn(code::kRowsSkipped,
         strf("Left out as cut short or damaged: {}.", counted(skipped, "row")));
  }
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
  for_each_reading([&](Reading& reading) {
    reading.time = since_start(clock.add(reading.time, reading.device));
    reading.device = gpus_[reading.device].index;
    if (!reading.empty()) sink.add_reading(kGpuSampler, reading);
  });
}

}  // namespace wattmark
