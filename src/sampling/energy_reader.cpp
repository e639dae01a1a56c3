#include "sampling/energy_reader.hpp"

#include <algorithm>
#include <utility>

#include "meters/energy_meter.hpp"
#include "sampling/probe.hpp"

namespace wattmark {
namespace {

/// Between the reads of a search, which then takes 2.5 of them on average.
constexpr Seconds kSearchPeriod{0.025};
constexpr Seconds kLongestSearch{0.15};
/// Marks get a search each, up to this many at once and then one in each such time.
constexpr int kSearchesAtOnce = 6;
constexpr Seconds kSearchCost{2};

}  // namespace

EnergyReader::EnergyReader(const std::vector<Gpu*>& gpus, Clock clock, Write write)
    : clock_(std::move(clock)), write_(std::move(write)) {
  for (Gpu* gpu : gpus) cards_.push_back({.gpu = gpu});
}

void EnergyReader::at_start() {
  read_counters(Search{.further_looks = 2});
  // The power after the last trial serves for one that follows at once.
  write_power_where(true, Seconds(0.25));
  write_power_where(false, Seconds(0));
  for (Card& card : cards_) card.wants_power_row = !card.polling.counter_works();
  trial_began_ = clock_.now();
}

void EnergyReader::at_mark() {
  const Seconds now = clock_.now();
  if (searches_paid_until_ < now + kSearchCost * (kSearchesAtOnce - 1)) {
    searches_paid_until_ = std::max(searches_paid_until_, now) + kSearchCost;
    read_counters(Search{});
  } else if (now - counters_read_ >= kShortestGpuMeasurement) {
    read_counters(std::nullopt);
  }
  write_power_where(false, PowerPolling::kPeriod);
}

void EnergyReader::at_end() {
  const bool is_measurable = clock_.now() - trial_began_ >= kShortestGpuMeasurement;
  read_counters(is_measurable ? std::optional(Search{}) : std::nullopt);
  write_power_where(false, Seconds(0));
  while (true) {
    Seconds due = Probe::kNever;
    for (Card& card : cards_) {
      if (card.search && clock_.now() >= next_counter_read(card)) search_on(card);
      if (card.search) due = std::min(due, next_counter_read(card));
    }
    if (due == Probe::kNever) break;
    if (const Seconds now = clock_.now(); due > now) clock_.sleep(due - now);
  }
  write_power_where(true, Seconds(0));
}

void EnergyReader::read_counters(std::optional<Search> search) {
  counters_read_ = clock_.now();
  for (Card& card : cards_) {
    const std::optional<Joules> value = read_counter(card);
    card.polling.add_counter(clock_.now(), value, false, card.gpu->facts);
    card.search = value ? search : std::nullopt;
    if (card.search) card.search->began = clock_.now();
  }
}

std::optional<Joules> EnergyReader::read_counter(Card& card) {
  card.counter_read = clock_.now();
  card.counter = card.gpu->energy();
  if (card.counter) {
    Reading row(clock_.now(), card.gpu->facts.index);
    row.set(Channel::energy, card.counter);
    row.set(Channel::read_time, row.time - card.counter_read);
    write_(row);
  }
  return card.counter;
}

void EnergyReader::search_on(Card& card) {
  const std::optional<Joules> before = card.counter;
  const std::optional<Joules> value = read_counter(card);
  Search& search = *card.search;
  const bool has_stepped = value > before;
  if (has_stepped && search.further_looks > 0) {
    --search.further_looks;
    search.has_stepped = true;
  } else if (has_stepped || search.has_stepped) {
    card.search.reset();
  } else if (!value || card.counter_read - search.began > kLongestSearch) {
    card.polling.distrust_counter();
    card.search.reset();
  } else {
    search.further_looks = 0;
  }
}

void EnergyReader::add_power(Card& card, bool wants_momentary, Reading& row) const {
  if (wants_momentary) row.set(Channel::power, card.gpu->momentary_power());
  if (row.has(Channel::power)) return;
  row.set(Channel::power, card.gpu->power());
  if (row.has(Channel::power)) row.set(Channel::power_window, card.gpu->power_window());
}

void EnergyReader::write_power(Card& card) {
  const Seconds began = clock_.now();
  Reading row(began, card.gpu->facts.index);
  add_power(card, true, row);
  row.time = card.power_written = clock_.now();
  card.wants_power_row = false;
  card.polling.complete(row, card.gpu->facts);
  if (row.empty()) return;
  row.set(Channel::read_time, row.time - began);
  write_(row);
}

void EnergyReader::write_power_where(bool counter_works, Seconds unless_within) {
  for (Card& card : cards_) {
    if (card.polling.counter_works() == counter_works &&
        clock_.now() - card.power_written >= unless_within) {
      write_power(card);
    }
  }
}

void EnergyReader::complete(size_t position, Reading& row) {
  Card& card = cards_[position];
  if (!row.has(Channel::power)) add_power(card, !card.polling.counter_works(), row);
  const bool reads_counter = !card.search && clock_.now() - card.counter_read >= Seconds(0.85);
  if (reads_counter) {
    card.counter_read = clock_.now();
    card.counter = card.gpu->energy();
    row.set(Channel::energy, card.counter);
  }
  row.time = clock_.now();
  card.polling.complete(row, card.gpu->facts);
  if (reads_counter) card.polling.add_counter(row.time, card.counter, true, card.gpu->facts);
}

Seconds EnergyReader::next_counter_read(const Card& card) const {
  if (card.search) return card.counter_read + kSearchPeriod;
  return card.counter ? card.counter_read + counter_period_ * 1.5 : Probe::kNever;
}

Seconds EnergyReader::next_poll() const {
  Seconds due = Probe::kNever;
  for (const Card& card : cards_) {
    due = std::min(due, next_counter_read(card));
    if (card.polling.is_wanted()) due = std::min(due, power_due_);
  }
  return due;
}

void EnergyReader::poll() {
  for (Card& card : cards_) {
    if (clock_.now() < next_counter_read(card)) continue;
    if (card.search) {
      search_on(card);
    } else {
      const std::optional<Joules> value = read_counter(card);
      card.polling.add_counter(clock_.now(), value, false, card.gpu->facts);
    }
  }
  if (clock_.now() >= power_due_) poll_power();
}

void EnergyReader::poll_power() {
  const Seconds began = clock_.now();
  for (Card& card : cards_) {
    if (!card.polling.is_wanted()) continue;
    if (card.wants_power_row) {
      write_power(card);
      continue;
    }
    Reading polled;
    add_power(card, !card.polling.counter_works(), polled);
    if (const std::optional<Watts> power = polled.power()) card.polling.add(clock_.now(), *power);
  }
  // Polls take half of the driver's time at most, though one that hung earns no rest. They keep to
  // a grid of their own: restarted at each row, they would repeat one error every interval.
  const Seconds now = clock_.now();
  power_due_ =
      next_on_grid(power_due_, PowerPolling::kPeriod, now + std::min(now - began, Seconds(0.3)));
}

}  // namespace wattmark
