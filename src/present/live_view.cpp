#include "present/live_view.hpp"

#include "analysis/figures.hpp"
#include "model/strf.hpp"
#include "present/quantities.hpp"
#include "present/summary_text.hpp"

namespace wattmark {
namespace {

constexpr size_t kHistory = 30;

std::string sparkline(const std::deque<Watts>& history, Watts full, size_t length, bool unicode) {
  constexpr std::array kBlocks{"\u2581", "\u2582", "\u2583", "\u2584",
                               "\u2585", "\u2586", "\u2587", "\u2588"};
  constexpr std::array kPlain{"_", ".", ":", "-", "=", "+", "*", "#"};
  for (const Watts power : history) full = std::max(full, power);
  std::string line;
  for (size_t i = history.size() - std::min(length, history.size()); i < history.size(); ++i) {
    const auto level = static_cast<size_t>(std::clamp(history[i] / full * 8, 0.0, 7.0));
    line += unicode ? kBlocks[level] : kPlain[level];
  }
  return line;
}

std::string shown(const Reading& reading, Channel channel, std::string_view unit) {
  return reading.has(channel) ? quantity(reading[channel], unit) : "-";
}

std::string latest_values(const Summary& run, const Style& style) {
  const auto in_words = [](const auto& each) {
    return strf("{} {}", printable(each.first), quantity(each.second.last, each.second.unit));
  };
  return shortened(join(transformed(run.series, in_words), "  "), style.width - 1);
}

}  // namespace

void LiveView::add_event(const Event& event) {
  recorded.add_event(event);
  if (std::holds_alternative<TrialStarted>(event.what)) phase_.clear();
  const auto* marked = std::get_if<Marked>(&event.what);
  if (marked == nullptr || recorded.timeline.trials().empty()) return;
  const size_t entries =
      recorded.timeline.phase_of(recorded.timeline.trials().back().last_cell).entries.size();
  phase_ =
      entries > 1 && !marked->name.empty() ? strf("{} {}", marked->name, entries) : marked->name;
}

void LiveView::show(const ShownReading& row) {
  if (row.device.kind != DeviceKind::gpu) return;
  const Reading& reading = row.reading;
  Recent& recent = recent_[reading.device];
  recent.latest = reading;
  if (const auto power = reading.power()) {
    recent.power.push_back(reading.get<Watts>(Channel::power_mean).value_or(*power));
    if (recent.power.size() > kHistory) recent.power.pop_front();
  }
}

const LiveView::Recent* LiveView::recent_unless_stale(int gpu, Seconds now) const {
  const auto found = recent_.find(gpu);
  if (found == recent_.end() ||
      recorded.gpu_cadence.is_gap(now - kLongestHeldBack - found->second.latest.time))
    return nullptr;
  return &found->second;
}

std::string LiveView::headline(const Summary& run, Seconds now, const Style& style) const {
  std::vector<std::string> parts{stopwatch(now)};
  const Plan& plan = recorded.header.plan;
  if (run.trials.started == 0 && run.trials.warmup > 0) {
    parts.push_back(strf("warm-up {}/{}", run.trials.warmup, plan.warmup));
  } else if (plan.repeat > 1) {
    parts.push_back(strf("trial {}/{}{}", run.trials.started, plan.repeat,
                         run.trials.failed > 0 ? strf(" ({} crashed)", run.trials.failed) : ""));
  }
  std::optional<Watts> power;
  for (const GpuSummary& gpu : run.gpus) {
    const Recent* recent = recent_unless_stale(gpu.facts.index, now);
    if (recent != nullptr && !recent->power.empty())
      power = power.value_or(Watts(0)) + recent->power.back();
  }
  const Metric* energy = run.results[metric::kEnergy];
  const Metric* carbon = run.results[metric::kCarbon];
  if (power) parts.push_back("GPU " + quantity(power->value, "W"));
  if (energy != nullptr) {
    const std::string tilde = estimate_mark(energy, power.has_value());
    const double joules = energy->total.value_or(0);
    if (run.gpus.empty() && run.elapsed > Seconds(0.5)) {
      parts.push_back(strf("mean {}{}", tilde, quantity(joules / run.elapsed.value, "W")));
    }
    parts.push_back(tilde + energy_in_words(Joules(joules), Joules(joules)));
    parts.push_back(carbon == nullptr
                        ? "CO2 unknown"
                        : strf("{}{}{} CO2", tilde, quantity(carbon->total.value_or(0), "g"),
                               lacks_slots(run) ? "*" : ""));
    const Slot* slot = recorded.ledger.current().slots.at(run.unix_start + now);
    if (slot != nullptr) parts.push_back(quantity(slot->intensity.value, "g/kWh"));
  }
  if (!phase_.empty()) parts.push_back(printable(phase_));
  const std::string name = shortened(printable(run.name), style.width / 5);
  return strf("{}  {}", style.paint(Tone::strong, name),
              shortened(join(parts, "  "), style.width - width_of(name) - 3));
}

std::string LiveView::gpu_line(const GpuFacts& gpu, Seconds now, const Style& style) const {
  std::string line = strf("GPU {}", gpu.index);
  if (style.width >= 76) line += strf(" {:<14}", shortened(short_name(gpu), 14));
  const Recent* recent = recent_unless_stale(gpu.index, now);
  if (recent == nullptr)
    return style.paint(Tone::warning, shortened(line + "  no reading", style.width - 1));
  const Reading& latest = recent->latest;
  line += strf(" {:>7} {:>4} {:>5}", shown(latest, Channel::power, "W"),
               shown(latest, Channel::utilization, "%"), shown(latest, Channel::temperature, "C"));
  if (style.width >= 56) line += strf(" {:>9}", shown(latest, Channel::memory_used, "B"));
  line = shortened(line, style.width - 1);
  const size_t room = style.width - 1 - width_of(line);
  if (room < 4) return line;
  return strf("{}  {}", line,
              style.paint(Tone::good, sparkline(recent->power, gpu.power_limit.value_or(Watts(1)),
                                                room - 2, style.unicode)));
}

std::vector<std::string> LiveView::lines(Seconds now, const Style& style, size_t max_lines) const {
  const Summary run = summarise_figures(recorded, true, false);
  std::vector<std::string> lines{headline(run, now, style)};
  if (!run.series.empty() && max_lines > 2) lines.push_back(latest_values(run, style));
  for (const GpuSummary& gpu : run.gpus) lines.push_back(gpu_line(gpu.facts, now, style));
  if (lines.size() > max_lines) {
    const size_t hidden = lines.size() - max_lines + 1;
    lines.resize(max_lines);
    if (max_lines > 1) lines.back() = strf("and {} more GPUs", hidden);
  }
  return lines;
}

}  // namespace wattmark
