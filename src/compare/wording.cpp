#include "compare/wording.hpp"

#include <cmath>

#include "model/strf.hpp"

namespace wattmark {
namespace {

constexpr std::string_view kUnclear = "no clear difference";
constexpr std::string_view kOneTrial = ", going by one trial";

std::string percent(double share) {
  const double hundredths = std::abs(share) * 100;
  int decimals = hundredths < 9.95 || hundredths > 99.5 ? 1 : 0;
  if (hundredths < 0.095) decimals = 2;
  return strf("{:.{}f}%", hundredths, decimals);
}

bool is_unchanged(double ratio) {
  return std::abs(ratio - 1) < 5e-5;
}

std::string factor(double ratio) {
  return ratio < 1.495 ? percent(ratio - 1) : strf("{:.{}f}x", ratio, ratio < 9.95 ? 1 : 0);
}

}  // namespace

Aspect aspect_of(const Metric& metric) {
  switch (metric.role) {
    case MetricRole::time: return Aspect::time;
    case MetricRole::rate: return Aspect::rate;
    case MetricRole::efficiency:
      return metric.better == Better::lower ? Aspect::amount : Aspect::level;
    case MetricRole::level:
    case MetricRole::power:
    case MetricRole::intensity: return Aspect::level;
    default: return Aspect::amount;
  }
}

std::string change_in_words(double ratio, Aspect aspect) {
  if (is_unchanged(ratio)) return "the same";
  if (aspect == Aspect::time || aspect == Aspect::rate) {
    const bool is_faster = (ratio > 1) == (aspect == Aspect::rate);
    const double times = std::max(ratio, 1 / ratio);
    // A small loss is given as the change in the figure itself, as the gate's threshold is.
    const bool is_small_loss = !is_faster && times < 1.495;
    return (is_small_loss ? percent(ratio - 1) : factor(times)) +
           (is_faster ? " faster" : " slower");
  }
  const bool is_amount = aspect == Aspect::amount;
  if (ratio < 1) return percent(1 - ratio) + (is_amount ? " less" : " lower");
  if (ratio >= 1.495) return factor(ratio) + (is_amount ? " as much" : " as high");
  return factor(ratio) + (is_amount ? " more" : " higher");
}

bool is_clear(const std::optional<Interval>& interval) {
  return interval && ((*interval)[0] > 1 || (*interval)[1] < 1);
}

std::string finding_in_words(const SideResult& outcome, Aspect aspect, std::string_view subject) {
  if (!outcome.ratio) return "";
  if (outcome.interval && !is_clear(outcome.interval))
    return strf("{}{}{}", kUnclear, subject.empty() ? "" : " in ", subject);
  return strf("{}{}{}{}", change_in_words(*outcome.ratio, aspect), subject.empty() ? "" : " ",
              subject, outcome.interval ? "" : kOneTrial);
}

std::string verdict_in_words(const SideResult& speed, Aspect aspect, const SideResult& energy,
                             std::string_view energy_name) {
  if (!speed.ratio) return speed.words;
  const bool names_speed = !speed.interval || is_clear(speed.interval);
  const bool names_energy = energy.ratio && (!energy.interval || is_clear(energy.interval));
  const bool is_single = !speed.interval || (names_energy && !energy.interval);
  std::string text = names_speed ? change_in_words(*speed.ratio, aspect) : std::string(kUnclear);
  if (names_speed && names_energy && is_unchanged(*speed.ratio)) text += " speed";
  if (names_energy)
    text += strf("{} on {} {}", names_speed ? "" : " in speed,",
                 change_in_words(*energy.ratio, Aspect::amount), energy_name);
  if (names_speed && energy.ratio && !names_energy)
    text += strf(", with no clear difference in {}", energy_name);
  return strf("{}{}", text, is_single ? kOneTrial : "");
}

}  // namespace wattmark
