#include "formats/nvidia_smi_timing.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "model/error.hpp"

namespace wattmark {
namespace {

constexpr size_t kMaxPolledGpus = 32;
/// Quicker than nvidia-smi can poll even one card.
constexpr Seconds kSameMoment{0.0025};
/// A driver takes no longer over one card, even when it has to wake it.
constexpr Seconds kLongestRow{0.3};

struct Bursts {
  size_t usual_size = 1;
  size_t usual_count = 0;
  size_t rows_in_usual = 0;
};

Bursts bursts_of(const std::vector<Seconds>& steps, Seconds longest) {
  std::map<size_t, size_t> counts;
  size_t size = 1;
  for (const Seconds step : steps) {
    if (step > longest) ++counts[std::exchange(size, 0)];
    ++size;
  }
  ++counts[size];
  Bursts bursts;
  for (const auto& [rows, count] : counts) {
    if (rows * count >= bursts.rows_in_usual) bursts = {rows, count, rows * count};
  }
  return bursts;
}

double mean_difference_at(const std::vector<double>& values, size_t lag) {
  double sum = 0;
  for (size_t i = lag; i < values.size(); ++i) sum += std::abs(values[i] - values[i - lag]);
  return sum / static_cast<double>(values.size() - lag);
}

/// The shortest cycle in which the values are far more alike than neighbours are, or 1. Neighbours
/// must differ by `least` somewhere in a cycle.
size_t cycle_of(const std::vector<double>& values, double least, size_t fewest_cycles) {
  for (size_t lag = 2; lag <= kMaxPolledGpus && lag * fewest_cycles <= values.size(); ++lag) {
    if (mean_difference_at(values, 1) * static_cast<double>(lag) > 2 * least &&
        mean_difference_at(values, lag) < mean_difference_at(values, 1) / 4)
      return lag;
  }
  return 1;
}

bool is_quick(const std::vector<Seconds>& times) {
  return (times.back() - times.front()) / static_cast<double>(times.size()) < kLongestRow;
}

}  // namespace

Seconds LogClock::add(Seconds stamp, size_t gpu) {
  constexpr size_t kMaxPeriods = 20000;
  if (stamp + shift_ < latest_ - kJitter) {
    shift_ = latest_ - stamp;
    ++steps_back_;
  }
  if (gpu >= latest_of_.size()) latest_of_.resize(gpu + 1);
  std::optional<Seconds>& before = latest_of_[gpu];
  const Seconds time = std::max(stamp + shift_, before.value_or(Seconds(0)));
  if (before && time > *before && periods_.size() < kMaxPeriods) periods_.push_back(time - *before);
  before = time;
  first_ = std::min(first_.value_or(time), time);
  latest_ = std::max(latest_, time);
  return time;
}

Seconds LogClock::period() const {
  if (periods_.empty()) return Seconds(1);
  std::vector<Seconds> sorted = periods_;
  std::sort(sorted.begin(), sorted.end());
  return Seconds(std::max(std::round(sorted[(sorted.size() - 1) / 2].value * 1e3) / 1e3, 1e-3));
}

size_t suspected_gpus(const std::vector<Seconds>& times, const std::vector<double>& watts) {
  return is_quick(times) ? cycle_of(watts, 1, 5) : 1;
}

Polls find_polls(const std::vector<Seconds>& times, const std::vector<double>& names,
                 const std::vector<double>& watts) {
  if (times.size() < 2) return {};
  std::vector<Seconds> steps;
  for (size_t i = 1; i < times.size(); ++i)
    steps.emplace_back(std::abs((times[i] - times[i - 1]).value));
  std::vector<Seconds> sorted = steps;
  std::sort(sorted.begin(), sorted.end());
  if (sorted.back() <= kSameMoment && times.size() <= kMaxPolledGpus)
    return {times.size(), kSameMoment};

  // Any step that is at least three times the next shorter one may be the sleep between polls.
  for (size_t i = 1; i < sorted.size(); ++i) {
    const Seconds inside = std::max(sorted[i - 1], Seconds(0.001));
    if (inside > kLongestRow) break;
    if (sorted[i] < inside * 3) continue;
    const Seconds longest = (inside + sorted[i]) / 2;
    const Bursts bursts = bursts_of(steps, longest);
    // The last poll may be cut short. Two bursts of slow rows are more likely two logs joined.
    const bool is_steady = (bursts.rows_in_usual + bursts.usual_size - 1) * 10 >= times.size() * 9;
    const bool is_convincing =
        bursts.usual_count >= (sorted[(i - 1) / 2] <= Seconds(0.02) ? 2U : 5U);
    if (bursts.usual_size > 1 && bursts.usual_size <= kMaxPolledGpus && is_steady &&
        is_convincing) {
      return {bursts.usual_size, longest};
    }
  }
  // A few slow rows can fill the space between the two kinds of step.
  const Seconds longest = std::min(sorted[sorted.size() * 49 / 50] / 3, kLongestRow);
  const Bursts bursts = bursts_of(steps, longest);
  if (bursts.usual_size > 1 && bursts.usual_count >= 5 &&
      bursts.rows_in_usual * 10 >= times.size() * 9) {
    return {bursts.usual_size, longest};
  }
  // When the cards take up most of the period there is no long sleep, but there is still a rhythm.
  std::vector<double> rhythm(steps.size());
  std::transform(steps.begin(), steps.end(), rhythm.begin(),
                 [](Seconds step) { return step.value; });
  if (const size_t cycle = cycle_of(names, 0, 2); cycle > 1) return {cycle};
  // One card's polls can have a rhythm too, but then each row is most like its neighbour.
  const size_t cycle = is_quick(times) ? cycle_of(rhythm, kSameMoment.value, 10) : 1;
  if (mean_difference_at(watts, cycle) < mean_difference_at(watts, 1)) return {cycle};
  if (sorted[sorted.size() / 4] <= kSameMoment) {
    throw Error(
        "several rows share each moment, but not always as many, and no column says which "
        "GPU a row is from. Add index to --query-gpu, or give --gpu-count");
  }
  return {};
}

}  // namespace wattmark
