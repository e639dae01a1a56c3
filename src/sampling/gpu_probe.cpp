#include "sampling/gpu_probe.hpp"

#include <unistd.h>

#include <algorithm>

#include "os/process_table.hpp"
#include "sampling/log.hpp"

namespace wattmark {
namespace {

/// A call that takes longer has hung, and its row is no longer of one moment.
constexpr Seconds kLongestRead{1};
/// The usual gauges take at most this share of the time.
constexpr double kGaugeShare = 1.0 / 3;
/// How long after a run's end its gauges are still read in full: again, and for the first time.
constexpr Seconds kTimeForLastLook{0.1};
constexpr Seconds kTimeForFirstLook{0.18};

}  // namespace

GpuProbe::GpuProbe(const ProbeContext& context, const SamplerState& state, GpuSet& set)
    : Probe(context, SampleColumns::first(kGpuChannelCount)),
      context_(context),
      set_(set),
      energy_(set.gpus(), {[this] { return now(); }, sleep_for},
              [this](const Reading& row) { samples_.add(row); }),
      other_processes_(getppid(), state.workload_pid, shares_host_pids(), context.plan.rank_pids) {
  for (Gpu* gpu : set.gpus()) {
    cards_.push_back({.gpu = gpu, .is_described = context.plan.is_survey});
    if (context.plan.is_survey && !set.is_described) gpu->describe();
    if (context.plan.is_checkup) gpu->check_health();
    kLog(LogLevel::info, "measuring GPU {}: {}, {}", gpu->facts.index, gpu->facts.name,
         gpu->facts.uuid);
  }
  set.is_described = set.is_described || context.plan.is_survey;
  events_.add({now(), set.found()});
  for (const Event& event : set.lasting_events()) events_.add({now(), event.what});
  set.after_call = [this] { after_call(); };
}

void GpuProbe::record(Occasion occasion) {
  call_began_ = now();
  if (occasion == Occasion::tick) {
    read_gauges();
  } else if (occasion == Occasion::mark) {
    // A sampler that replaces another in mid-trial is told of no start.
    if (trial_began_ == Seconds(0) && trial_ended_ == Seconds(0)) is_in_trial_ = true;
    energy_.at_mark();
  } else if (occasion == Occasion::start) {
    energy_.at_start();
    is_in_trial_ = true;
    slow_due_ = trial_began_ = now();
  } else {
    is_in_trial_ = false;
    slow_due_ = trial_ended_ = now();
    energy_.at_end();
  }
  energy_.expect_rows_every(planned_period());
  after_call();
  report_losses();
}

void GpuProbe::poll() {
  call_began_ = now();
  energy_.poll();
  after_call();
}

template <class Calls>
Seconds GpuProbe::in_background(Calls calls) {
  const Seconds before = background_time_;
  is_in_background_ = true;
  calls();
  // A driver that has no slow calls tells of none.
  after_call();
  is_in_background_ = false;
  return background_time_ - before;
}

void GpuProbe::after_call() {
  const Seconds ended = now();
  const Seconds took = ended - std::exchange(call_began_, ended);
  if (took > kLongestRead && hangs_++ == 0) events_.add({ended, sensor_hung(kGpuSampler)});
  if (!is_in_background_) return;
  if (took <= kLongestRead) background_time_ += took;
  is_in_background_ = false;
  serve_requests();
  if (now() >= energy_.next_poll()) energy_.poll();
  is_in_background_ = true;
  call_began_ = now();
}

bool GpuProbe::has_time_for(bool is_first_look) const {
  return !is_finishing || context_.plan.is_survey ||
         now() - trial_ended_ < (is_first_look ? kTimeForFirstLook : kTimeForLastLook);
}

void GpuProbe::read_gauges() {
  const Seconds began = now();
  pass_began_ = began;
  const bool slow_too = began >= slow_due_;
  // Short jobs get a closer look, and long ones a cheaper one.
  if (slow_too) slow_due_ = began + Seconds(began - trial_began_ < Seconds(5) ? 0.9 : 4.9);
  // A check of the traffic blocks for 40 ms, so the cards take turns.
  const bool checks_traffic = is_in_trial_ && has_started_gauges_ && began >= traffic_due_;
  if (checks_traffic) traffic_due_ = began + Seconds(0.9);
  const size_t turn = checks_traffic ? traffic_turn_++ % cards_.size() : cards_.size();

  if (!std::exchange(has_started_gauges_, true))
    in_background([&] { set_.start_gauges(context_.plan.interval); });
  take_news();
  Seconds pass;
  for (size_t i = 0; i < cards_.size(); ++i) {
    if (is_finishing) return;
    pass += read_card(i, slow_too, i == turn);
  }
  fit_period_to(pass, true);
  if (!is_finishing && began >= links_due_) read_links();
  if (!is_finishing) describe_cards();
}

void GpuProbe::read_links() {
  links_due_ = now() + kFabricPeriod;
  for (Card& card : cards_) {
    // With no earlier reading to compare it with, it is not worth delaying the end.
    if (!card.links && !has_time_for(false)) continue;
    std::optional<FabricPort> links;
    in_background([&] { links = card.gpu->read_links(); });
    if (!links || links == card.links) continue;
    events_.add({now(), *links});
    card.links = std::move(links);
  }
}

Seconds GpuProbe::read_card(size_t position, bool slow_too, bool checks_traffic) {
  Card& card = cards_[position];
  Gpu& gpu = *card.gpu;
  const int hangs = hangs_;
  Reading row(now(), gpu.facts.index);
  if (slow_too) card.read_at = row.time;
  const Seconds time = in_background([&] { gpu.read(row); });
  // A short run on a very slow driver ends before the first pass does.
  if (!last_pass_) fit_period_to(time * static_cast<double>(cards_.size()), false);
  const bool is_silent = row.empty();
  in_background([&] {
    if (is_silent) {
      gpu.has_reported_loss = gpu.has_reported_loss || gpu.is_lost();
      return;
    }
    if (slow_too) gpu.read_slow(row);
    if (checks_traffic && gpu.facts.pcie_spot_checked) gpu.check_traffic(row);
    if (slow_too) look_for_other_processes(card);
  });
  if (hangs_ == hangs) write_row(position, row);
  return time;
}

void GpuProbe::write_row(size_t position, Reading& row) {
  const int hangs = hangs_;
  energy_.complete(position, row);
  after_call();
  if (hangs_ != hangs) {
    // The energy is still that of the row's time, but the gauges are not.
    Reading single(row.time, row.device);
    row.for_each([&](Channel channel, double value) {
      if (channel <= Channel::power_unread) single.set(channel, value);
    });
    if (!single.empty()) single.set(Channel::read_time, 0.0);
    row = single;
  }
  if (!row.empty()) samples_.add(row);
}

void GpuProbe::look_for_other_processes(Card& card) {
  // On a whole node or a Slurm job's own GPUs, every process counts as the job's, except for
  // `doctor`. After a trial, the driver may still list the job's own processes.
  const Plan& plan = context_.plan;
  if (!plan.is_checkup && (plan.is_whole_node || plan.is_job_record || !is_in_trial_)) return;
  for (const int pid : card.gpu->processes()) {
    if (const auto event = other_processes_.judge(card.gpu->facts.index, pid, now()))
      events_.add(*event);
  }
}

void GpuProbe::describe_cards() {
  bool has_more = false;
  for (Card& card : cards_) {
    if (card.is_described || (is_finishing && set_.is_described)) continue;
    if (cards_.size() > 1 && !has_time_for(true)) break;
    in_background([&] { card.gpu->describe(); });
    has_more = card.is_described = true;
  }
  set_.is_described = set_.is_described || cards_.back().is_described;
  if (has_more) events_.add({now(), set_.found()});
}

void GpuProbe::fit_period_to(Seconds pass, bool is_whole) {
  // One slow pass may only mean that the machine was busy, so a second must confirm it, unless the
  // wait for that would look like a gap.
  const bool is_confirmed = last_pass_.has_value();
  shortest_period_ = std::min(pass, last_pass_.value_or(pass)) / kGaugeShare;
  if (is_whole) last_pass_ = pass;
  const Seconds expected = std::max(context_.plan.interval, announced_period_);
  if (shortest_period_ <= (is_confirmed ? expected * 1.25 : expected + Seconds(1))) return;
  announced_period_ = shortest_period_;
  events_.add({now(), GaugesSlowed{announced_period_}});
}

void GpuProbe::take_news() {
  in_background([&] {
    for (const Event& event : set_.news(now())) events_.add(event);
  });
}

void GpuProbe::report_losses() {
  for (Card& card : cards_) {
    if (card.gpu->has_reported_loss && !std::exchange(card.is_lost, true))
      events_.add({now(), GpuLost{card.gpu->facts.index}});
  }
}

void GpuProbe::finish() {
  if (!pass_began_ && trial_began_ == Seconds(0)) return;
  call_began_ = now();
  if (!std::exchange(has_started_gauges_, true)) set_.start_gauges(context_.plan.interval);
  for (size_t i = 0; i < cards_.size(); ++i) {
    Card& card = cards_[i];
    if (card.read_at >= trial_ended_) continue;
    if (has_time_for(!card.read_at) || (i == 0 && !card.read_at)) {
      read_card(i, true, false);
    } else {
      Reading row(now(), card.gpu->facts.index);
      card.gpu->read_counts(row);
      row.time = now();
      // Something must show that the card still answered.
      if (row.empty()) energy_.complete(i, row);
      if (!row.empty()) samples_.add(row);
    }
  }
  take_news();
  describe_cards();
  read_links();
  report_losses();
}

Seconds GpuProbe::planned_period() const {
  // However long the interval, a trial gets enough readings for its means to mean something.
  return std::min(context_.plan.interval, std::max(Seconds(1), (now() - trial_began_) / 10));
}

Seconds GpuProbe::period() const {
  return std::max(planned_period(), shortest_period_);
}

bool GpuProbe::wants_tick_now() const {
  return !pass_began_ || now() - *pass_began_ >= shortest_period_;
}

}  // namespace wattmark
