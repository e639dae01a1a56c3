#include "support/simulated_run.hpp"

#include <deque>
#include <random>

#include "diagnose/summarise.hpp"
#include "fakes/power_sensor.hpp"
#include "sampling/energy_reader.hpp"

namespace wattmark::test {
namespace {

struct SimulatedTime {
  double now = 100;
  std::mt19937 random;

  double share() { return static_cast<double>(random()) / 0x1p32; }
  /// Returns the moment in the call at which its value is taken.
  double call(double usual_length) {
    const double length = usual_length * (1 + 0.1 * share());
    now += length;
    return now - length * share();
  }
};

class SimulatedGpu : public Gpu {
 public:
  SimulatedGpu(const Simulation& simulation, SimulatedTime& time, int index)
      : simulation_(simulation), time_(time) {
    facts = {.index = index, .power_limit = Watts(700)};
    sensor_ = {simulation.load, 1e9, simulation.step, time.share(), simulation.loss};
  }

  /// What the last load has used stays in the counter.
  void begin_load() {
    earlier_ += sensor_.load.extra_energy(time_.now - sensor_.load_begins);
    last_ = sensor_;
    sensor_.load_begins = time_.now;
  }

  std::optional<Joules> energy() override {
    if (!simulation_.has_counter) return std::nullopt;
    ++counter_reads;
    const double when = time_.call(simulation_.counter_call);
    const double value = sensor_.counter(when) + earlier_;
    sensor_.disturb(when);
    return Joules(std::round(value * 1000) / 1000);
  }
  std::optional<Watts> power() override { return watts(simulation_.lag); }
  std::optional<Seconds> power_window() const override {
    if (simulation_.lag == 0 || !simulation_.declares_lag) return std::nullopt;
    return Seconds(simulation_.lag);
  }
  std::optional<Watts> momentary_power() override {
    if (!simulation_.has_momentary_power) return std::nullopt;
    const Watts power = watts(simulation_.momentary_lag);
    sensor_.disturb(time_.now);
    return power;
  }
  void read(Reading& /*reading*/) override {}
  void read_slow(Reading& /*reading*/) override {}
  bool is_lost() override { return false; }

  int counter_reads = 0;

 private:
  Watts watts(double window) {
    const double when = time_.call(simulation_.call);
    const double left_over = last_ ? last_->watts(when, window) - sensor_.load.idle : 0;
    return Watts(sensor_.watts(when, window) + left_over);
  }

  const Simulation& simulation_;
  SimulatedTime& time_;
  fake::PowerSensor sensor_;
  std::optional<fake::PowerSensor> last_;
  double earlier_ = 0;
};

/// Plays the sampler's part: gauges take their time, and the reader comes between their calls.
class SimulatedSampler {
 public:
  SimulatedSampler(const Simulation& simulation, SimulatedTime& time, const std::vector<Gpu*>& gpus)
      : reader(gpus,
               {[&time] { return Seconds(time.now); },
                [&time](Seconds length) { time.now += length.value; }},
               [this](const Reading& row) { rows.push_back(row); }),
        simulation_(simulation),
        time_(time),
        period(std::max(simulation.interval, 3 * kGaugeCalls * simulation.gpus * simulation.call)) {
  }

  void work_until(double end) {
    while (time_.now < end) {
      if (time_.now >= reader.next_poll().value) reader.poll();
      if (calls_left_ == 0 && time_.now >= tick_due_) {
        calls_left_ = kGaugeCalls * simulation_.gpus;
        tick_due_ = time_.now + period;
      }
      if (calls_left_ == 0) {
        time_.now = std::max(time_.now, std::min({end, tick_due_, reader.next_poll().value}));
      } else if (time_.now < end) {
        make_gauge_call();
      }
    }
  }

  EnergyReader reader;
  std::vector<Reading> rows;

 private:
  static constexpr int kGaugeCalls = 11;

  void make_gauge_call() {
    time_.call(simulation_.call);
    if (--calls_left_ % kGaugeCalls != 0) return;
    const int card = simulation_.gpus - 1 - calls_left_ / kGaugeCalls;
    reader.complete(card, rows.emplace_back(Seconds(0), card));
  }

  const Simulation& simulation_;
  SimulatedTime& time_;
  double tick_due_ = 0;
  int calls_left_ = 0;

 public:
  const double period;
};

}  // namespace

Simulated simulate(const Simulation& simulation) {
  SimulatedTime time{.random = std::mt19937(simulation.seed)};
  std::deque<SimulatedGpu> cards;
  std::vector<Gpu*> gpus;
  GpusFound found;
  for (int index = 0; index < simulation.gpus; ++index) {
    gpus.push_back(&cards.emplace_back(simulation, time, index));
    found.gpus.push_back(gpus.back()->facts);
  }
  SimulatedSampler sampler(simulation, time, gpus);
  RunAccumulator recorded({.plan = {.interval = Seconds(simulation.interval)}});
  recorded.add_event({Seconds(0), found});
  recorded.add_event({Seconds(0), GaugesSlowed{Seconds(sampler.period)}});

  Simulated result;
  for (int trial = 0; trial < simulation.trials; ++trial) {
    const double asked = time.now;
    sampler.reader.at_start();
    time.now += 0.001;
    const double begin = time.now;
    result.before_start = begin - asked;
    for (SimulatedGpu& card : cards) card.begin_load();
    recorded.add_event({Seconds(begin), TrialStarted{}});
    recorded.add_event({Seconds(begin), Marked{"0"}});
    for (const double mark : simulation.marks) {
      sampler.work_until(begin + mark);
      recorded.add_event({Seconds(begin + mark), Marked{std::to_string(mark)}});
      sampler.reader.at_mark();
    }
    sampler.work_until(begin + simulation.length);
    recorded.add_event({Seconds(begin + simulation.length), TrialEnded{}});
    sampler.reader.at_end();
    result.after_end = time.now - begin - simulation.length;
    time.now += 0.005;
  }
  for (const Reading& row : sampler.rows) recorded.add_reading(kGpuSampler, row);
  result.summary = summarise(recorded, false);

  std::vector<double> edges = simulation.marks;
  edges.push_back(simulation.length);
  double from = 0;
  for (const double to : edges) {
    result.phase_truths.push_back(simulation.gpus * simulation.load.energy(from, to));
    result.truth += result.phase_truths.back();
    from = to;
  }
  result.counter_reads = cards[0].counter_reads;
  return result;
}

}  // namespace wattmark::test
