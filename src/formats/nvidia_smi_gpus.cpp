#include "formats/nvidia_smi_gpus.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "formats/launcher_labels.hpp"
#include "formats/nvidia_smi_timing.hpp"
#include "model/error.hpp"
#include "text/numbers.hpp"

namespace wattmark {
namespace {

constexpr size_t kMaxGpus = 256;
/// Enough rows to find the pattern of a log's polls. Series after the first keep a tenth.
constexpr size_t kSampleRows = 20000;
constexpr int kNoIndex = -1;

GpuFacts facts_in(const SmiRows& rows, const Reading& reading, int index) {
  const auto number = [&]<class T>(std::string_view name, std::optional<T>& fact) {
    const std::optional<double> value = rows.fact_number(name);
    if (value && (!std::is_same_v<T, int> || *value < 1e6)) fact = static_cast<T>(*value);
  };
  GpuFacts gpu{.index = index,
               .uuid = std::string(rows.fact("uuid")),
               .name = std::string(rows.fact("name")),
               .vendor = "NVIDIA",
               .pci_address = std::string(rows.fact("pci.bus_id")),
               .compute_capability = std::string(rows.fact("compute_cap")),
               .power_limit = reading.get<Watts>(Channel::power_limit)};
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

using SeriesName = std::array<std::string_view, 6>;

/// A UUID names a card whichever host or task logged it.
SeriesName name_in(const SmiIdentity& named) {
  if (!named.uuid.empty()) return {"", "", "", "", "", named.uuid};
  return {named.host, named.task, named.index, named.bus, named.serial};
}

std::string key_of(const SeriesName& name) {
  return join({name.begin(), name.end()}, "\n");
}

/// Equal for two rows of one card.
double hash_of_model(const SmiRows& rows) {
  const std::string model = strf("{} {}", rows.fact("name"), rows.fact("memory.total"));
  return static_cast<double>(std::hash<std::string>()(model) % 1000003);
}

}  // namespace

bool maybe_index_names_gpus(SmiRows rows) {
  std::vector<std::string> values;
  std::map<std::string, size_t> counts;
  std::optional<std::string> first_source;
  size_t changes = 0;
  size_t changes_back_in_time = 0;
  Seconds previous;
  for (size_t row = 0; row < kSampleRows && rows.next(); ++row) {
    const SmiIdentity named = rows.identity();
    if (row == 0 && (named.maybe_index.empty() || !named.index.empty())) return false;
    const std::string source = strf("{} {}", named.host, named.task);
    if (!first_source) first_source = source;
    if (source != *first_source) continue;
    if (!values.empty() && values.back() != named.maybe_index) {
      ++changes;
      if (rows.stamp().wall_clock < previous) ++changes_back_in_time;
    }
    previous = rows.stamp().wall_clock;
    ++counts[values.emplace_back(named.maybe_index)];
  }
  const size_t gpus = counts.size();
  const bool are_small = std::ranges::all_of(counts, [](const auto& entry) {
    return parse_count(entry.first).value_or(kMaxPolledGpus) < static_cast<int>(kMaxPolledGpus);
  });
  if (gpus < 2 || values.size() < 2 * gpus) return false;
  size_t in_rotation = 0;
  for (size_t i = gpus; i < values.size(); ++i)
    in_rotation += values[i] == values[i - gpus] ? 1 : 0;
  const auto [rarest, commonest] =
      std::ranges::minmax(transformed(counts, [](const auto& entry) { return entry.second; }));
  const bool take_turns = are_small && changes * 2 > values.size() && rarest * 4 >= commonest;
  return in_rotation * 10 >= (values.size() - gpus) * 8 || take_turns ||
         changes == changes_back_in_time;
}

SmiIdentity SmiGpus::identity_of(const SmiRows& rows) const {
  SmiIdentity named = rows.identity();
  if (named.index.empty() && naming_.uses_maybe_index) named.index = named.maybe_index;
  if (!naming_.uses_tasks || !is_task_number(named.task)) named.task = {};
  return named;
}

std::optional<size_t> SmiGpus::series_of(const SmiRows& rows) const {
  const SmiIdentity named = identity_of(rows);
  // Rows nearly always list the GPUs in rotation.
  if (++previous_ >= series_.size()) previous_ = 0;
  if (previous_ < series_.size() && std::ranges::equal(series_[previous_].name, name_in(named)))
    return previous_;
  auto found = positions_.find(key_of(name_in(named)));
  // A card that has stopped answering keeps only its index.
  if (found == positions_.end() && named.uuid.empty() && named.serial.empty())
    found = positions_.find(key_of({named.host, named.task, named.index}));
  if (found == positions_.end()) return std::nullopt;
  previous_ = found->second;
  return previous_;
}

size_t SmiGpus::add_series(const SmiRows& rows) {
  if (series_.size() == kMaxGpus) throw Error("line {}: more than {} GPUs", rows.line(), kMaxGpus);
  const SmiIdentity named = identity_of(rows);
  const SeriesName name = name_in(named);
  positions_.emplace(key_of(name), series_.size());
  if (!named.index.empty() && (!named.uuid.empty() || !named.serial.empty()))
    positions_.emplace(key_of({named.host, named.task, named.index}), series_.size());
  const bool is_unique = !named.uuid.empty() || !named.serial.empty();
  series_.push_back({.name = {name.begin(), name.end()},
                     .host = std::string(named.host),
                     .task = std::string(named.task),
                     .card = strf("{} {}", named.index, named.bus),
                     .index = parse_count(named.index).value_or(kNoIndex),
                     .names_card = is_unique || !named.index.empty() || !named.bus.empty(),
                     .is_unique = is_unique});
  return series_.size() - 1;
}

size_t SmiGpus::add_row(const SmiRows& rows, Seconds time) {
  const std::optional<size_t> known = series_of(rows);
  const size_t position = known ? *known : add_series(rows);
  Series& series = series_[position];
  if (series.rows++ > 0 && time < series.latest - LogClock::kJitter) ++series.steps_back;
  series.latest = time;
  if (series.rows == 1) series.first = time;
  if (series.sample.size() >=
      (position == 0 && !series.names_card ? kSampleRows : kSampleRows / 10))
    return position;
  std::string fault;
  const Reading reading = rows.reading(fault);
  series.sample.push_back(SampledRow::of(time, hash_of_model(rows), reading));
  // Until the size of a poll is known, any of the first rows may be a new card.
  if (series.first_rows.size() < kMaxPolledGpus)
    series.first_rows.push_back(facts_in(rows, reading, series.index));
  return position;
}

void SmiGpus::count_gpus_of(Series& series, const LogTraits& log) const {
  const bool is_shuffled = series.steps_back > 1 && series.steps_back * 50 > series.rows;
  if (is_shuffled) std::ranges::stable_sort(series.sample, {}, &SampledRow::time);
  if (series.is_unique) return;
  if (series.names_card) {
    series.polls =
        find_other_hosts(series.sample, is_shuffled ? 1 : log.writers, series.rows, series.latest);
    if (!is_shuffled && log.gpu_count == series.polls.suspected_gpus * series_.size())
      series.polls = {series.polls.suspected_gpus};
    return;
  }
  if (log.gpu_count % series_.size() != 0) {
    throw Error("--gpu-count {} cannot be shared equally among the log's {} hosts or tasks",
                log.gpu_count, series_.size());
  }
  series.polls = log.gpu_count > 0 ? Polls{log.gpu_count / series_.size()}
                                   : find_polls(series.sample, log.has_fractions);
  if (series.polls.gpus > 1 && is_shuffled) {
    throw Error(
        "its rows are out of order, and no column says which GPU each is of. Add index to "
        "--query-gpu, or use the original log");
  }
}

void SmiGpus::count_gpus(const LogTraits& log) {
  const bool any_card = std::ranges::any_of(series_, &Series::names_card);
  const bool any_host =
      std::ranges::any_of(series_, [](const Series& s) { return !s.host.empty(); });
  for (Series& series : series_) {
    if ((any_card && !series.names_card) ||
        (any_host && series.host.empty() && !series.is_unique)) {
      series.polls.gpus = 0;
      continue;
    }
    count_gpus_of(series, log);
    series.first_gpu = gpus_.size();
    if (gpus_.size() + series.polls.gpus > kMaxGpus) throw Error("more than {} GPUs", kMaxGpus);
    series.first_rows.resize(series.polls.gpus, {.index = kNoIndex});
    append(gpus_, series.first_rows);
    series.sample = {};
  }
  number_gpus();
  describe(log);
}

void SmiGpus::number_gpus() {
  std::set<int> indices;
  for (size_t i = 0; i < gpus_.size(); ++i) {
    if (gpus_[i].index == kNoIndex) gpus_[i].index = static_cast<int>(i);
    indices.insert(gpus_[i].index);
  }
  is_renumbered_ = indices.size() < gpus_.size();
  if (!is_renumbered_) return;
  // Each machine's GPUs come together, in their own order.
  std::vector<std::tuple<std::string_view, std::optional<int>, size_t, int, size_t>> order;
  for (const Series& series : series_) {
    for (size_t i = 0; i < series.polls.gpus; ++i) {
      const size_t gpu = series.first_gpu + i;
      order.emplace_back(series.host, parse_count(series.task), i, gpus_[gpu].index, gpu);
    }
  }
  std::ranges::sort(order);
  for (size_t i = 0; i < order.size(); ++i)
    gpus_[std::get<4>(order[i])].index = static_cast<int>(i);
}

size_t SmiGpus::count_without_tasks() const {
  std::set<std::pair<std::string_view, std::string_view>> cards;
  for (const Series& series : series_) cards.emplace(series.host, series.card);
  const auto is_doubtful = [](const Series& each) { return !each.task.empty() && !each.is_unique; };
  return std::ranges::any_of(series_, is_doubtful) && cards.size() < series_.size()
             ? cards.size() * series_[0].polls.gpus
             : 0;
}

bool SmiGpus::tasks_follow_each_other() const {
  bool has_several = false;
  for (const Series& a : series_) {
    for (const Series& b : series_) {
      if (a.task == b.task) continue;
      if (a.first < b.latest && b.first < a.latest) return false;
      has_several = has_several || a.first != b.first;
    }
  }
  return has_several;
}

std::string SmiGpus::only_host() const {
  const bool is_one = std::ranges::all_of(
      series_, [&](const Series& each) { return each.host == series_[0].host; });
  return is_one ? series_[0].host : "";
}

bool SmiGpus::has_several_sources() const {
  return std::ranges::any_of(series_, [&](const Series& each) {
    return each.host != series_[0].host || each.task != series_[0].task;
  });
}

std::string SmiGpus::gpus_by_source() const {
  constexpr size_t kMaxListed = 16;
  std::map<int, std::string> sources;
  for (const Series& series : series_) {
    const std::string task = series.task.empty() ? "" : "task " + series.task;
    for (size_t i = 0; i < series.polls.gpus; ++i) {
      sources[gpus_[series.first_gpu + i].index] =
          series.host.empty() || task.empty() ? series.host + task : series.host + ' ' + task;
    }
  }
  std::vector<std::string> parts;
  for (auto first = sources.begin(); first != sources.end() && parts.size() < kMaxListed;) {
    const auto end = std::find_if(first, sources.end(),
                                  [&](const auto& each) { return each.second != first->second; });
    const int last = std::prev(end)->first;
    parts.push_back(last == first->first
                        ? strf("{} is on {}", last, first->second)
                        : strf("{} to {} are on {}", first->first, last, first->second));
    first = end;
  }
  return join(parts, ", ");
}

void SmiGpus::describe(const LogTraits& log) {
  const auto most = [&](size_t Polls::*count) {
    return std::ranges::max(transformed(series_, [&](const Series& s) { return s.polls.*count; }));
  };
  const size_t in_poll = most(&Polls::gpus);
  const size_t suspected = most(&Polls::suspected_gpus);
  const bool names_cards = std::ranges::any_of(series_, &Series::names_card);
  const auto say = [&](const auto&... parts) { diagnostics_.emplace_back(parts...); };
  if (suspected > 1 && !names_cards) {
    say(code::kGpusUnclear,
        strf("The log has no index column and is read as {0}, but its rows repeat a pattern every "
             "{1}. If it is of {2} GPUs, every figure is wrong: give --gpu-count {2}.",
             gpus_.size() == 1 ? "one GPU" : counted(gpus_.size(), "GPU"), suspected,
             suspected * series_.size()));
  } else if (suspected > 1) {
    say(code::kGpusUnclear,
        strf("Each index seems to be logged {0} times in each poll, and is read as one GPU. If the "
             "log is of {0} machines, every figure is wrong: give --gpu-count {1}.",
             suspected, suspected * series_.size()));
  } else if (in_poll > 1 && log.gpu_count == 0 && names_cards) {
    say(code::kGpusUnclear,
        strf("{0} logs share this file, and no column names their machines. Their readings differ, "
             "so they are read as {0} machines with {1} GPUs in all.",
             in_poll, gpus_.size()),
        "Add uuid to --query-gpu, to be sure.");
  } else if (in_poll > 1 && log.gpu_count == 0) {
    say(code::kGpusInferred,
        strf(
            "The log has no index column. Its rows come {} at a time, so they are read as {} GPUs.",
            in_poll, gpus_.size()));
  }
  if (const size_t fewer = count_without_tasks(); fewer > 0 && log.gpu_count != gpus_.size()) {
    say(code::kGpusUnclear,
        strf("The rows have {}, and each task is taken to have GPUs of its own: GPU {}. If the "
             "tasks "
             "logged the same GPUs, those are counted more than once.",
             log.has_labels ? "task labels, as from srun --label" : "ranks", gpus_by_source()),
        strf("In that case give --gpu-count {}, or add uuid to --query-gpu.", fewer));
  } else if (has_several_sources()) {
    say(code::kGpusInferred,
        strf("The log is of several hosts or tasks: GPU {}.", gpus_by_source()));
  } else if (is_renumbered_ && in_poll == 1) {
    say(code::kGpusInferred, "Several cards have one index, so the GPUs are numbered anew.");
  }
}

}  // namespace wattmark
