#include "analysis/traces.hpp"

#include <cmath>

#include "model/strf.hpp"

namespace wattmark {
namespace {

constexpr std::array kDrawn{Channel::power,       Channel::utilization, Channel::temperature,
                            Channel::memory_used, Channel::clock,       Channel::memory_clock};
constexpr size_t kMostMarks = 2000;
/// CPU time is counted in ticks of 10 ms.
constexpr Seconds kShortestCpuStep{0.15};

}  // namespace

void Trace::add(Seconds time, double value, bool follows_gap) {
  const Point point{time.value, value};
  const double index = std::floor(time / bucket_);
  if (buckets_.empty() || index > buckets_.back().index) {
    buckets_.push_back({index, point, point, follows_gap});
  } else if (point.x > buckets_.back().most.x && point.x > buckets_.back().least.x) {
    Bucket& bucket = buckets_.back();
    if (point.y < bucket.least.y) bucket.least = point;
    if (point.y >= bucket.most.y) bucket.most = point;
  }
}

std::vector<Point> Trace::points() const {
  std::vector<Point> points;
  for (const Bucket& bucket : buckets_) {
    const bool rises = bucket.least.x <= bucket.most.x;
    const Point& first = rises ? bucket.least : bucket.most;
    if (bucket.follows_gap && !points.empty()) points.push_back({(points.back().x + first.x) / 2});
    points.push_back(first);
    if (bucket.least.x != bucket.most.x) points.push_back(rises ? bucket.most : bucket.least);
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
  if (marks.size() >= kMostMarks) return;
  if (const auto* marked = std::get_if<Marked>(&event.what))
    marks.emplace_back(event.time, marked->name);
  const auto* started = std::get_if<TrialStarted>(&event.what);
  const Plan& plan = recorded.header.plan;
  if (started == nullptr || plan.repeat + plan.warmup < 2) return;
  const int number = static_cast<int>(recorded.timeline.trials().size()) - plan.warmup;
  marks.emplace_back(event.time, started->warmup ? "warm-up" : strf("trial {}", number));
}

void Traces::show(const ShownReading& shown) {
  const Reading& reading = shown.reading;
  const bool follows_gap = shown.device.kind == DeviceKind::gpu && add_gpu(reading);
  if (shown.device.kind == DeviceKind::host) add_host(reading);
  if (shown.missed) gaps.add(shown.missed->begin, shown.missed->end);
  for (const Channel channel : kDrawn) {
    if (!reading.has(channel)) continue;
    Named<Trace>& traces = devices[channel];
    auto own = std::ranges::find(traces, shown.device.id, &std::pair<std::string, Trace>::first);
    if (own == traces.end()) own = traces.emplace(own, shown.device.id, bucket_);
    own->second.add(reading.time, reading[channel], follows_gap);
  }
}

bool Traces::add_gpu(const Reading& reading) {
  const auto [latest, is_first] = latest_gpu_.try_emplace(reading.device, reading);
  const Reading& before = latest->second;
  const bool follows_gap = !is_first && recorded.gpu_cadence.is_gap(reading.time - before.time);
  if (follows_gap) gaps.add(before.time, reading.time);
  if (!is_first && !follows_gap) add_throttling(before, reading);
  latest->second = reading;
  return follows_gap;
}

void Traces::add_throttling(const Reading& before, const Reading& reading) {
  for (const GpuState state :
       {GpuState::power_cap, GpuState::heat, GpuState::brake, GpuState::hardware}) {
    const auto span = recorded.states.span_of(state, before, reading);
    if (span && span->length() > Seconds(0))
      (state == GpuState::power_cap ? capped : slowed).add(span->begin, span->end);
  }
}

void Traces::add_host(const Reading& reading) {
  if (reading.has(Channel::host_busy)) {
    const Seconds step = latest_busy_ ? reading.time - latest_busy_->time : Seconds(0);
    if (latest_busy_ && step >= kShortestCpuStep) {
      const double busy =
          (reading[Channel::host_busy] - (*latest_busy_)[Channel::host_busy]) / step.value;
      // The first figure is true from the start.
      if (host_cpus.empty()) host_cpus.add(latest_busy_->time, busy);
      host_cpus.add(reading.time, busy);
    }
    if (!latest_busy_ || step >= kShortestCpuStep) latest_busy_ = reading;
  }
  const Trial* trial = recorded.timeline.trial_holding(reading.time, reading.time, Seconds(0));
  if (trial == nullptr || !reading.has(Channel::workload_cpu)) return;
  if (job_read_ < trial->begin) {
    job_read_ = trial->begin;
    job_time_ = 0;
  }
  if (reading.time - job_read_ < kShortestCpuStep) return;
  const double so_far = std::max(job_time_, reading[Channel::workload_cpu]);
  job_cpus.add(reading.time, (so_far - job_time_) / (reading.time - job_read_).value);
  job_read_ = reading.time;
  job_time_ = so_far;
}

}  // namespace wattmark
