#include "formats/nvidia_smi_polls.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "model/error.hpp"
#include "model/lists.hpp"

namespace wattmark {
namespace {

using Sample = std::vector<SampledRow>;
using Gauge = double SampledRow::*;

constexpr std::array<Gauge, 4> kSampledGauges{&SampledRow::power, &SampledRow::temperature,
                                              &SampledRow::memory, &SampledRow::utilization};

/// Quicker than nvidia-smi can poll even one card.
constexpr Seconds kSameMoment{0.0025};
/// Quicker than a script can start nvidia-smi again.
constexpr Seconds kQuickRow{0.02};
/// A driver takes no longer over one card, even when it has to wake it.
constexpr Seconds kLongestRow{0.3};
/// A pause after every so many rows is a driver's stall if it is shorter than the first of these,
/// and a sleep between polls if it is longer than the second.
constexpr Seconds kLongestStall{0.09};
constexpr Seconds kShortestSleep{0.4};
/// How far from chance a difference between cards must be.
constexpr double kStandardErrors = 5;

[[noreturn]] void refuse_as_unclear() {
  throw Error(
      "its rows come in bursts that could be of one GPU or of several, and no column says which "
      "GPU "
      "a row is from. Add index to --query-gpu, or give --gpu-count");
}

Seconds step_before(const Sample& rows, size_t row) {
  return Seconds(std::abs((rows[row].time - rows[row - 1].time).value));
}

Seconds median_of(std::vector<Seconds> values) {
  if (values.empty()) return Seconds(0);
  std::sort(values.begin(), values.end());
  return values[(values.size() - 1) / 2];
}

/// The rows between steps that are longer than `longest_step`.
struct Bursts {
  Bursts(const Sample& rows, Seconds longest) : longest_step(longest) {
    std::vector<Seconds> inside;
    std::vector<Seconds> between;
    for (size_t i = 1; i < rows.size(); ++i) {
      (step_before(rows, i) > longest ? between : inside).push_back(step_before(rows, i));
      if (step_before(rows, i) > longest) starts.push_back(i);
    }
    starts.push_back(rows.size());
    step = median_of(std::move(inside));
    pause = median_of(std::move(between));
    for (size_t i = 1; i < starts.size(); ++i) ++counts[starts[i] - starts[i - 1]];
    for (const auto& [size, count] : counts) {
      if (size * count < usual_size * usual_count) continue;
      usual_size = size;
      usual_count = count;
    }
  }

  /// Whether nearly all rows are in bursts of whole polls. The last poll may be cut short.
  bool fit_polls_of(size_t gpus) const {
    size_t rows = gpus - 1;
    for (const auto& [size, count] : counts) rows += size % gpus == 0 ? size * count : 0;
    return rows * 10 >= starts.back() * 9;
  }

  Seconds longest_step;
  std::vector<size_t> starts{0};    ///< The last is the number of rows.
  std::map<size_t, size_t> counts;  ///< By size.
  size_t usual_size = 1;
  size_t usual_count = 0;
  Seconds step;
  Seconds pause;
};

/// Bursts that nearly all have one size.
std::optional<Bursts> steady_bursts(const Sample& rows, const std::vector<Seconds>& sorted_steps) {
  // Any step that is at least three times the next shorter one may be the sleep between polls.
  for (size_t i = 1; i < sorted_steps.size(); ++i) {
    const Seconds inside = std::max(sorted_steps[i - 1], Seconds(0.001));
    if (inside > kLongestRow) break;
    if (sorted_steps[i] < inside * 3) continue;
    Bursts bursts(rows, (inside + sorted_steps[i]) / 2);
    const size_t size = bursts.usual_size;
    // The last poll may be cut short. Two bursts of slow rows are more likely two logs joined.
    const bool is_steady = (size * bursts.usual_count + size - 1) * 10 >= rows.size() * 9;
    const bool is_convincing = bursts.usual_count >= (bursts.step <= kQuickRow ? 2U : 5U);
    if (size > 1 && size <= kMaxPolledGpus && is_steady && is_convincing) return bursts;
  }
  // A few slow rows can fill the space between the two kinds of step.
  Bursts bursts(rows, std::min(sorted_steps[sorted_steps.size() * 49 / 50] / 3, kLongestRow));
  if (bursts.usual_size > 1 && bursts.usual_size <= kMaxPolledGpus && bursts.usual_count >= 5 &&
      bursts.usual_size * bursts.usual_count * 10 >= rows.size() * 9)
    return bursts;
  return std::nullopt;
}

double mean_difference_at(const std::vector<double>& values, size_t lag) {
  double sum = 0;
  for (size_t i = lag; i < values.size(); ++i) sum += std::abs(values[i] - values[i - lag]);
  return sum / static_cast<double>(values.size() - lag);
}

/// Whether values that are `lag` apart are far more alike than neighbours are. Neighbours must
/// differ by `least` somewhere in a cycle.
bool has_cycle(const std::vector<double>& values, size_t lag, double least) {
  const double neighbours = mean_difference_at(values, 1);
  return neighbours * static_cast<double>(lag) > 2 * least &&
         mean_difference_at(values, lag) < neighbours / 4;
}

/// The shortest such cycle, or 1.
size_t cycle_of(const std::vector<double>& values, double least, size_t fewest_cycles) {
  for (size_t lag = 2; lag <= kMaxPolledGpus && lag * fewest_cycles <= values.size(); ++lag) {
    if (has_cycle(values, lag, least)) return lag;
  }
  return 1;
}

size_t cycle_of(const Sample& rows, Gauge gauge, double least) {
  return cycle_of(transformed(rows, gauge), least, 5);
}

size_t rhythm_of(const Sample& rows, double least, size_t fewest_cycles) {
  std::vector<double> steps;
  for (size_t i = 1; i < rows.size(); ++i) steps.push_back(step_before(rows, i).value);
  return cycle_of(steps, least, fewest_cycles);
}

/// Whether the rows at two neighbouring places in a burst differ in the same way at every poll, by
/// more than noise or a drift would give. Cards under one load do, though each follows the load.
bool has_steady_offset(const Sample& rows, const Bursts& bursts, Gauge gauge) {
  if (bursts.usual_count < 5) return false;
  const auto count = static_cast<double>(bursts.usual_count);
  const double drift = std::abs(rows.back().*gauge - rows.front().*gauge) *
                       (bursts.step / (rows.back().time - rows.front().time));
  for (size_t place = 1; place < bursts.usual_size; ++place) {
    double sum = 0;
    double squares = 0;
    for (size_t i = 1; i < bursts.starts.size(); ++i) {
      const size_t row = bursts.starts[i - 1] + place;
      if (bursts.starts[i] - bursts.starts[i - 1] != bursts.usual_size) continue;
      const double difference = rows[row].*gauge - rows[row - 1].*gauge;
      sum += difference;
      squares += difference * difference;
    }
    const double offset = std::abs(sum / count);
    const double error = std::sqrt(std::max(squares / count - offset * offset, 0.0) / (count - 1));
    if (offset > kStandardErrors * error && offset > 2 * drift + 1e-6) return true;
  }
  return false;
}

/// Whether a burst's first row is clearly more like the first of the burst before than like its
/// last, which is nearer in time. Cards with loads of their own are.
bool follows_its_place(const Sample& rows, const Bursts& bursts, Gauge gauge) {
  double closer = 0;
  double further = 0;
  for (size_t i = 1; i + 1 < bursts.starts.size(); ++i) {
    const double value = rows[bursts.starts[i]].*gauge;
    const double to_first = std::abs(value - rows[bursts.starts[i - 1]].*gauge);
    const double to_last = std::abs(value - rows[bursts.starts[i] - 1].*gauge);
    if (to_first < to_last) ++closer;
    if (to_first > to_last) ++further;
  }
  // A sign test.
  return closer - further > kStandardErrors * std::sqrt(closer + further);
}

/// Of the neighbouring rows in a burst, the share that pass a test.
template <class Test>
double share_of_neighbours(const Sample& rows, const Bursts& bursts, Test test) {
  double pairs = 0;
  double passed = 0;
  for (size_t i = 1; i < rows.size(); ++i) {
    if (step_before(rows, i) > bursts.longest_step) continue;
    ++pairs;
    if (test(rows[i - 1], rows[i])) ++passed;
  }
  return pairs > 0 ? passed / pairs : 0;
}

double share_repeated(const Sample& rows, const Bursts& bursts) {
  return share_of_neighbours(rows, bursts, [](const SampledRow& a, const SampledRow& b) {
    return std::ranges::all_of(kSampledGauges, [&](Gauge gauge) { return a.*gauge == b.*gauge; });
  });
}

Polls polls_in_steady_bursts(const Sample& rows, const Bursts& bursts, bool has_fractions) {
  const Polls several{bursts.usual_size, bursts.longest_step};
  const Polls one{.pause = bursts.pause};
  const bool is_quick = bursts.step <= kQuickRow && has_fractions;
  const auto tells_cards_apart = [&](Gauge gauge) {
    return has_cycle(transformed(rows, gauge), bursts.usual_size, 0) ||
           has_steady_offset(rows, bursts, gauge) || follows_its_place(rows, bursts, gauge);
  };
  if (tells_cards_apart(&SampledRow::model)) return several;
  // A script may poll one card at the same points of each step of a job, but its heat lags.
  const double same_heat = share_of_neighbours(rows, bursts, [](const auto& a, const auto& b) {
    return a.temperature > 0 && a.temperature == b.temperature;
  });
  if (std::ranges::any_of(kSampledGauges, tells_cards_apart)) {
    if (is_quick || same_heat < 0.9) return several;
    return {.suspected_gpus = bursts.usual_size, .pause = bursts.pause};
  }

  const double repeated = share_repeated(rows, bursts);
  if (repeated == 1) {
    // Identical cards or one sensor: only the timing is left to go by.
    if (!has_fractions) refuse_as_unclear();
    if (!is_quick || bursts.pause < kLongestStall) return one;
    if (bursts.pause < kShortestSleep) refuse_as_unclear();
    return several;
  }
  if (repeated >= 0.5 || (same_heat >= 0.9 && !is_quick)) return one;
  // No one sensor gives a new reading every few milliseconds.
  if (is_quick) return several;
  const std::vector<double> watts = transformed(rows, &SampledRow::power);
  if (mean_difference_at(watts, 1) < mean_difference_at(watts, bursts.usual_size) / 2) return one;
  if (!has_fractions) refuse_as_unclear();
  return {.suspected_gpus = bursts.usual_size, .pause = bursts.pause};
}

/// Many rows share a moment, but not always as many.
Polls polls_in_uneven_bursts(const Sample& rows, bool has_fractions) {
  const Bursts bursts(rows, kSameMoment);
  const size_t cycle =
      std::max(cycle_of(rows, &SampledRow::power, 1), cycle_of(rows, &SampledRow::temperature, 1));
  if (cycle > 1 && bursts.fit_polls_of(cycle)) return {cycle, kSameMoment};
  if (cycle > 1) refuse_as_unclear();
  const double same_power = share_of_neighbours(
      rows, bursts, [](const SampledRow& a, const SampledRow& b) { return a.power == b.power; });
  const bool has_power = std::ranges::any_of(rows, [](const auto& row) { return row.power > 0; });
  if ((has_power ? same_power : share_repeated(rows, bursts)) >= 0.5) return {};
  // Whole seconds hold uneven numbers of one GPU's rows, and whole polls of several.
  for (size_t gpus = 2; !has_fractions && gpus <= bursts.usual_size && gpus <= kMaxPolledGpus;
       ++gpus) {
    if (bursts.fit_polls_of(gpus)) refuse_as_unclear();
  }
  if (has_fractions) refuse_as_unclear();
  return {};
}

/// A periodic load can give one card's power a cycle too, but not its memory or a leap in its heat.
Polls polls_without_bursts(const Sample& rows, bool is_quick) {
  const size_t power = cycle_of(rows, &SampledRow::power, 1);
  const size_t heat = cycle_of(rows, &SampledRow::temperature, 5);
  if (!is_quick) return {.suspected_gpus = heat};
  if (power > 1 && (power == heat || power == cycle_of(rows, &SampledRow::memory, 0)))
    return {power};
  return {.suspected_gpus = std::max(power, heat)};
}

}  // namespace

SampledRow SampledRow::of(Seconds time, double model, const Reading& reading) {
  const auto value = [&](Channel channel) { return reading.get(channel).value_or(0); };
  return {time,
          model,
          value(Channel::power),
          value(Channel::temperature),
          value(Channel::memory_used),
          value(Channel::utilization)};
}

Polls find_polls(const Sample& rows, bool has_fractions) {
  if (rows.size() < 2) return {};
  std::vector<Seconds> steps;
  for (size_t i = 1; i < rows.size(); ++i) steps.push_back(step_before(rows, i));
  std::sort(steps.begin(), steps.end());
  if (steps.back() <= kSameMoment && rows.size() <= kMaxPolledGpus) {
    if (!has_fractions) refuse_as_unclear();
    // One poll, unless it goes on for longer than any poll does.
    if (rows.back().time - rows.front().time <= kQuickRow || steps[steps.size() / 2] == Seconds(0))
      return {rows.size(), kSameMoment};
  }
  if (const std::optional<Bursts> bursts = steady_bursts(rows, steps))
    return polls_in_steady_bursts(rows, *bursts, has_fractions);

  // When the cards take up most of the period there is no long sleep, but there is still a rhythm.
  if (const size_t cycle = cycle_of(transformed(rows, &SampledRow::model), 0, 2); cycle > 1)
    return {cycle};
  const bool is_quick =
      (rows.back().time - rows.front().time) / static_cast<double>(rows.size()) < kLongestRow;
  // One card's polls can have a rhythm too, but then each row is most like its neighbour.
  const size_t cycle = is_quick && has_fractions ? rhythm_of(rows, kSameMoment.value, 10) : 1;
  const auto follows_rhythm = [&](Gauge gauge) {
    const std::vector<double> values = transformed(rows, gauge);
    return mean_difference_at(values, cycle) < mean_difference_at(values, 1) * 0.8;
  };
  if (std::ranges::any_of(kSampledGauges, follows_rhythm)) return {cycle};
  if (steps[steps.size() / 4] <= kSameMoment) return polls_in_uneven_bursts(rows, has_fractions);
  return polls_without_bursts(rows, is_quick);
}

Polls find_other_hosts(const Sample& rows, size_t writers, size_t row_count, Seconds end) {
  const size_t cycle =
      std::max(cycle_of(rows, &SampledRow::power, 1), cycle_of(rows, &SampledRow::temperature, 1));
  // Each machine's log keeps its own time, so the steps between their rows are seldom even.
  const size_t rhythm = rows.size() > 2 ? rhythm_of(rows, 0.05, 5) : 1;
  if (cycle == 1 || cycle != writers)
    return {.suspected_gpus = rhythm == cycle || rhythm == writers ? rhythm : 1};
  // Rotation holds only while all of them are still writing.
  std::vector<Seconds> periods;
  for (size_t i = cycle; i < rows.size(); ++i)
    periods.push_back(rows[i].time - rows[i - cycle].time);
  const double polls = (end - rows[0].time) / median_of(std::move(periods));
  const double excess =
      std::abs(static_cast<double>(row_count) / static_cast<double>(cycle) - polls);
  return excess <= 1 + polls / 50 ? Polls{cycle} : Polls{.suspected_gpus = cycle};
}

}  // namespace wattmark
