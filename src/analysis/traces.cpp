#include "analysis/traces.hpp"

#include <cmath>

#include "model/strf.hpp"

namespace wattmark {
namespace {

constexpr std::array kDrawn{Channel::power,       Channel::utilization, Channel::temperature,
                            Channel::memory_used, Channel::clock,       Channel::memory_clock};
constexpr size_t kMostMarks = 2000;

/// A mean over a period is drawn flat across it.
void add_level(Trace& trace, Period period, double value) {
  trace.add(period.begin + period.length() / 100, value);
  trace.add(period.end, value);
}

}  // namespace

void Trace::add(Seconds time, double value, bool follows_gap, bool may_share_time) {
  const Point point{time.value, value};
  const double index = std::floor(time / bucket_);
  if (buckets_.empty() || index > buckets_.back().index) {
    buckets_.push_back({index, point, point, follows_gap});
    return;
  }
  Bucket& bucket = buckets_.back();
  const double latest = std::max(bucket.most.x, bucket.least.x);
  if (point.x < latest || (point.x == latest && !may_share_time)) return;
  if (point.y < bucket.least.y) {
    bucket.least = point;
    bucket.rises = false;
  } else if (point.y >= bucket.most.y) {
    bucket.most = point;
    bucket.rises = true;
  }
}

std::vector<Point> Trace::points() const {
  std::vector<Point> points;
  for (const Bucket& bucket : buckets_) {
    const bool rises = bucket.rises;
    const Point& first = rises ? bucket.least : bucket.most;
    if (bucket.follows_gap && !points.empty()) points.push_back({(points.back().x + first.x) / 2});
    points.push_back(first);
    if (bucket.least.x != bucket.most.x || bucket.least.y != bucket.most.y)
      points.push_back(rises ? bucket.most : bucket.least);
  }
  return points;
}

void Stretches::add(Seconds begin, Seconds end) {
  Period& known =
      by_bucket_.try_emplace(std::floor(begin / bucket_), Period{begin, end}).first->second;
  known = {std::min(known.begin, begin), std::max(known.end, end)};
}

std::vector<Period> Stretches::all() const {
  std::vector<Period> joined;
  for (const auto& [index, stretch] : by_bucket_) {
    if (joined.empty() || stretch.begin > joined.back().end + bucket_) joined.push_back(stretch);
    joined.back().end = std::max(joined.back().end, stretch.end);
  }
  return joined;
}

Traces::Traces(RunHeader header, Seconds length, size_t buckets)
    : ReadingFollower(std::move(header)),
      bucket_(std::max(length / static_cast<double>(buckets), Seconds(1e-3))) {
  recorded.ledger.bins.use_about(std::max(length / 400, recorded.cadence.period / 4));
}

void Traces::add_event(const Event& event) {
  recorded.add_event(event);
  if (const auto* logged = std::get_if<Logged>(&event.what))
    of(series, logged->name).add(event.time, logged->value, false, true);
  const auto* started = std::get_if<TrialStarted>(&event.what);
  const Plan& plan = recorded.header.plan;
  if (started == nullptr || plan.repeat + plan.warmup < 2 || trial_starts.size() >= kMostMarks)
    return;
  const int number = static_cast<int>(recorded.timeline.trials().size()) - plan.warmup;
  trial_starts.emplace_back(event.time, started->warmup ? "warm-up" : strf("trial {}", number));
}

Trace& Traces::of(Named<Trace>& all, const std::string& name) const {
  auto own = std::ranges::find(all, name, &Named<Trace>::value_type::first);
  if (own == all.end()) own = all.emplace(own, name, bucket_);
  return own->second;
}

Named<Period> Traces::phases() const {
  const Timeline& timeline = recorded.timeline;
  std::map<size_t, std::string_view> names;
  for (const Trial& trial : timeline.trials()) {
    for (const auto& [name, cell] : trial.cells)
      names[cell] = name == kNoPhase ? "" : std::string_view(name);
  }
  size_t count = 0;
  timeline.split(Seconds(0), timeline.horizon(), [&](size_t, Seconds, Seconds) { ++count; });
  const Seconds finest = count > kMostMarks ? timeline.horizon() / kMostMarks : Seconds(0);
  Named<Period> spans;
  std::map<std::string_view, Seconds> times;
  Period gathered;
  const auto close = [&] {
    const auto longest =
        std::ranges::max_element(times, {}, [](const auto& each) { return each.second; });
    if (longest != times.end() && !longest->first.empty())
      spans.emplace_back(longest->first, gathered);
    times.clear();
  };
  timeline.split(Seconds(0), timeline.horizon(), [&](size_t cell, Seconds begin, Seconds end) {
    if (std::max(gathered.length(), end - begin) >= finest) close();
    gathered = {times.empty() ? begin : gathered.begin, end};
    times[names[cell]] += end - begin;
  });
  close();
  return spans;
}

void Traces::show(const ShownReading& shown) {
  const Reading& reading = shown.reading;
  const bool follows_gap =
      shown.device.kind == DeviceKind::gpu && add_gpu(shown.device.id, reading);
  if (shown.device.kind == DeviceKind::host) add_host(reading);
  if (shown.missed) of(gaps, shown.device.id).add(shown.missed->begin, shown.missed->end);
  for (const Channel channel : kDrawn) {
    if (reading.has(channel))
      of(devices[channel], shown.device.id).add(reading.time, reading[channel], follows_gap);
  }
}

bool Traces::add_gpu(const std::string& id, const Reading& reading) {
  const auto [latest, is_first] = latest_gpu_.try_emplace(reading.device, reading);
  const Reading& before = latest->second;
  const bool follows_gap = !is_first && recorded.gpu_cadence.is_gap(reading.time - before.time);
  if (follows_gap) of(gaps, id).add(before.time, reading.time);
  if (!is_first && !follows_gap) add_throttling(id, before, reading);
  latest->second = reading;
  return follows_gap;
}

void Traces::add_throttling(const std::string& id, const Reading& before, const Reading& reading) {
  for (const GpuState state :
       {GpuState::power_cap, GpuState::heat, GpuState::brake, GpuState::hardware}) {
    const auto span = recorded.states.span_of(state, before, reading);
    if (span && span->length() > Seconds(0))
      of(state == GpuState::power_cap ? capped : slowed, id).add(span->begin, span->end);
  }
}

void Traces::add_host(const Reading& reading) {
  if (reading.has(Channel::host_busy)) {
    const Seconds step = latest_busy_ ? reading.time - latest_busy_->time : Seconds(0);
    if (latest_busy_ && step >= kShortestCpuStep) {
      const double busy =
          (reading[Channel::host_busy] - (*latest_busy_)[Channel::host_busy]) / step.value;
      add_level(host_cpus, {latest_busy_->time, reading.time}, busy);
    }
    if (!latest_busy_ || step >= kShortestCpuStep) latest_busy_ = reading;
  }
  const auto trace_of = [&](Channel channel) -> Trace& {
    return job.try_emplace(channel, bucket_).first->second;
  };
  if (reading.has(Channel::workload_memory))
    trace_of(Channel::workload_memory).add(reading.time, reading[Channel::workload_memory]);
  for (const JobActivity::Step& step : recorded.job.latest_steps()) {
    add_level(trace_of(step.channel), step.period, step.rate);
  }
}

}  // namespace wattmark
