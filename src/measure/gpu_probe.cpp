#include "measure/gpu_probe.hpp"

#include <unistd.h>

#include <algorithm>

#include "measure/log.hpp"
#include "os/process_table.hpp"
#include "sensors/gpu_drivers.hpp"
#include "sensors/gpu_selection.hpp"
#include "store/journal_reader.hpp"

namespace wattmark {
namespace {

/// A reading that takes longer is no longer of one moment.
constexpr Seconds kLongestRead{1};

std::optional<GpusFound> found_earlier(const RunFolder& folder) {
  struct Finder : JournalSink {
    std::optional<GpusFound> found;
    void add_event(const Event& event) override {
      if (const auto* gpus = std::get_if<GpusFound>(&event.what)) found = *gpus;
    }
    void add_gpu_reading(const Reading&) override {}
    void add_cpu_reading(const Reading&) override {}
  } finder;
  if (read_attribute(folder.gpu_events(), 1) == "{") {
    JournalReader(folder).read_new(finder);
  }
  return finder.found;
}

}  // namespace

GpuProbe::GpuProbe(const ProbeContext& context, const SamplerState& state)
    : Probe(context.folder.gpu_events(), context.folder.gpu_samples(), SampleColumns::for_gpus()),
      context_(context),
      strangers_(getppid(), state.workload_pid, shares_host_pids()) {
  if (context.plan.gpus != "none") drivers_ = open_gpu_drivers(context.sysfs);
  choose(found_earlier(context.folder));
  for (const auto& driver : drivers_) {
    for (const Event& event : driver->news(context.clock.now())) events_.add(event);
  }
}

void GpuProbe::choose(const std::optional<GpusFound>& earlier) {
  std::vector<GpuFacts> all;
  GpusFound found;
  for (const auto& driver : drivers_) {
    for (const auto& gpu : driver->gpus) all.push_back(gpu->facts);
    if (!driver->trouble.empty()) found.reason = driver->trouble;
  }
  found.incomplete = !found.reason.empty();
  const Selection selection =
      earlier ? Selection() : select_gpus(all, context_.plan.gpus, Visibility::from_environment());
  const auto is_chosen = [&](GpuFacts& gpu) {
    if (!earlier)
      return std::binary_search(selection.indices.begin(), selection.indices.end(), gpu.index);
    // The driver renumbers its cards when one goes, and the journal must not.
    for (const GpuFacts& known : earlier->gpus) {
      if (known.uuid != gpu.uuid) continue;
      gpu.index = known.index;
      return true;
    }
    return false;
  };
  for (const auto& driver : drivers_) {
    std::vector<Gpu*> chosen;
    for (const auto& gpu : driver->gpus) {
      if (is_chosen(gpu->facts)) chosen.push_back(gpu.get());
    }
    if (chosen.empty()) continue;
    driver->watch(chosen, context_.plan.interval);
    if (found.driver.empty()) found.driver = driver->version;
    for (Gpu* gpu : chosen) {
      gpu->facts.shared =
          std::count(selection.sliced.begin(), selection.sliced.end(), gpu->facts.index) > 0;
      if (context_.plan.is_checkup) gpu->check_health();
      found.gpus.push_back(gpu->facts);
      cards_.push_back({gpu});
      kLog(LogLevel::info, "measuring GPU {}: {}, {}", gpu->facts.index, gpu->facts.name,
           gpu->facts.uuid);
    }
  }
  if (earlier) return;
  const Seconds now = context_.clock.now();
  if (found.incomplete) {
    events_.add({now, Notice{"gpu_unmeasured",
                             strf("GPU energy is missing from the total. {}.", found.reason)}});
  } else {
    found.reason = selection.reason;
  }
  events_.add({now, std::move(found)});
  if (selection.doubt) events_.add({now, *selection.doubt});
}

void GpuProbe::record(Occasion occasion) {
  const Seconds now = context_.clock.now();
  if (occasion == Occasion::start) trial_began_ = now;
  const bool slow_too =
      now >= slow_due_ || (occasion != Occasion::tick && occasion != Occasion::mark);
  // Short jobs get a closer look, and long ones a cheaper one.
  if (slow_too) slow_due_ = now + Seconds(now - trial_began_ < Seconds(5) ? 0.9 : 4.9);
  // A check of the traffic blocks for 40 ms, so the cards take turns.
  const bool checks_traffic = occasion == Occasion::tick && now >= traffic_due_;
  if (checks_traffic) traffic_due_ = now + Seconds(0.9);

  for (const auto& driver : drivers_) {
    for (const Event& event : driver->news(now)) events_.add(event);
  }
  const size_t turn = checks_traffic ? traffic_turn_++ % cards_.size() : cards_.size();
  for (size_t i = 0; i < cards_.size(); ++i) read(cards_[i], occasion, slow_too, i == turn);
  search_due_ = now + StepSearch::kPollPeriod;
  if (occasion != Occasion::end) return;
  flush();
  while (is_searching()) {
    sleep_for(StepSearch::kPollPeriod);
    search_for_steps();
  }
}

void GpuProbe::read(Card& card, Occasion occasion, bool slow_too, bool checks_traffic) {
  Gpu& gpu = *card.gpu;
  const int index = gpu.facts.index;
  const Seconds began = context_.clock.now();
  const std::optional<Joules> energy = gpu.energy();
  Reading reading(context_.clock.now(), index);
  reading.set(Channel::energy, energy);
  gpu.read(reading);
  if (reading.empty()) {
    card.polling.complete(reading, gpu.facts);
    card.search.reset();
    if (!card.is_lost && gpu.is_lost()) {
      card.is_lost = true;
      events_.add({reading.time, GpuLost{index}});
    }
    return;
  }
  if (slow_too) gpu.read_slow(reading);
  if (checks_traffic && gpu.facts.pcie_spot_checked) gpu.check_traffic(reading);
  // On a whole node nobody is a stranger, unless it was meant to be at rest.
  const bool seeks_strangers = slow_too && occasion != Occasion::end &&
                               (!context_.plan.is_whole_node || context_.plan.is_checkup);
  for (const int pid : seeks_strangers ? gpu.processes() : std::vector<int>()) {
    if (const auto event = strangers_.judge(index, pid, reading.time)) events_.add(*event);
  }

  const Seconds finished = context_.clock.now();
  report_if_slow(began);
  if (finished - reading.time > kLongestRead) {
    reading = Reading(reading.time, index);
    reading.set(Channel::energy, energy);
  }
  card.polling.complete(reading, gpu.facts);
  if (!reading.empty()) samples_.add(reading);

  if (occasion != Occasion::start && occasion != Occasion::end) return;
  // A trial that ends before its first step is found is too short to be worth a wait.
  const bool is_worthwhile = occasion == Occasion::start || card.has_start_step;
  card.has_start_step = false;
  card.search.reset();
  if (is_worthwhile && energy && reading.has(Channel::power)) {
    card.search.emplace(index, occasion == Occasion::start, reading.time, *energy,
                        Watts(reading[Channel::power]));
  }
}

void GpuProbe::report_if_slow(Seconds began) {
  const Seconds now = context_.clock.now();
  if (now - began > kLongestRead && !std::exchange(has_reported_delay_, true))
    events_.add({now, sensor_hung("GPU")});
}

Seconds GpuProbe::period() const {
  // However long the interval, a trial gets enough readings for its means to mean something.
  return std::min(context_.plan.interval,
                  std::max(Seconds(1), (context_.clock.now() - trial_began_) / 10));
}

bool GpuProbe::is_searching() const {
  return std::any_of(cards_.begin(), cards_.end(),
                     [](const Card& card) { return card.search.has_value(); });
}

void GpuProbe::search_for_steps() {
  for (Card& card : cards_) {
    if (!card.search) continue;
    const std::optional<Joules> counter = card.gpu->energy();
    const StepSearch::Progress progress = card.search->add(context_.clock.now(), counter);
    if (progress == StepSearch::Progress::searching) continue;
    if (progress == StepSearch::Progress::found) {
      card.has_start_step = card.search->is_at_start();
      const std::optional<Watts> power = card.has_start_step ? std::nullopt : card.gpu->power();
      if (power) card.search->set_outside_power(*power);
      events_.add(card.search->event());
    } else {
      card.polling.distrust_counter();
    }
    card.search.reset();
  }
}

Seconds GpuProbe::next_poll() const {
  const bool polls = std::any_of(cards_.begin(), cards_.end(),
                                 [](const Card& card) { return card.polling.is_wanted(); });
  return std::min(polls ? power_due_ : kNever, is_searching() ? search_due_ : kNever);
}

void GpuProbe::poll() {
  const Seconds now = context_.clock.now();
  if (now >= search_due_) {
    search_due_ = now + StepSearch::kPollPeriod;
    search_for_steps();
  }
  if (now < power_due_) return;
  // On a grid of its own: restarted at each reading, it would repeat one error every interval.
  power_due_ = next_on_grid(power_due_, PowerPolling::kPeriod, now);
  for (Card& card : cards_) {
    if (!card.polling.is_wanted()) continue;
    if (const std::optional<Watts> power = card.gpu->power())
      card.polling.add(context_.clock.now(), *power);
  }
  report_if_slow(now);
}

}  // namespace wattmark
