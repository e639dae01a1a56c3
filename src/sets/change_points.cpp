#include "sets/change_points.hpp"

#include <cmath>
#include <numbers>

#include "meters/statistics.hpp"
#include "sets/line_fit.hpp"

namespace wattmark {
namespace {

constexpr size_t kShortestLevel = 2;
constexpr double kShortestSlope = 6;
/// In standard deviations: how far beyond both its neighbours a point is set aside.
constexpr double kSpike = 3.5;
/// The search pays this share of a cut's real price, since the noise is only roughly known yet.
constexpr double kSearchDiscount = 0.5;
/// The search goes on from at most twice this many places, which makes its time linear.
constexpr size_t kBestStarts = 100;
/// In variances: an explanation that costs no more than this above the best is plausible too.
constexpr double kPlausible = 6;
/// In variances: what a cut is charged for a jump, when its place is chosen.
constexpr double kJumpPrice = 9;
/// In standard errors above a cut's price: nine in ten steps of that size are found.
constexpr double kMarginToBeFound = 2.6;

/// From the differences between neighbours, which steps, slopes and odd points hardly affect.
double rough_noise(const std::vector<double>& logs) {
  std::vector<double> differences;
  for (size_t i = 1; i < logs.size(); ++i) differences.push_back(logs[i] - logs[i - 1]);
  const double usual = median(differences);
  for (double& each : differences) each = std::abs(each - usual);
  return median(differences) * kMadScale / std::numbers::sqrt2;
}

/// 1 if a point is far above both its neighbours, -1 if it is far below, and otherwise 0. A step
/// leaves each point near one of them.
int spike_at(std::span<const double> logs, size_t at, double limit) {
  const size_t last = logs.size() - 1;
  const double one = logs[at] - logs[at == 0 ? 2 : at - 1];
  const double other = logs[at] - logs[at == last ? last - 2 : at + 1];
  if (std::min(one, other) > limit) return 1;
  return std::max(one, other) < -limit ? -1 : 0;
}

/// False also if it only hides a neighbour that is out in the same direction. The two are a level.
bool is_lone_spike(const std::vector<double>& logs, size_t at, double limit) {
  const int direction = spike_at(logs, at, limit);
  if (direction == 0) return false;
  const size_t first = at - std::min<size_t>(at, 3);
  std::vector<double> others;
  for (size_t i = first; i < std::min(at + 4, logs.size()); ++i) {
    if (i != at) others.push_back(logs[i]);
  }
  return (at == 0 || spike_at(others, at - first - 1, limit) != direction) &&
         (at + 1 == logs.size() || spike_at(others, at - first, limit) != direction);
}

/// Works on the logarithms, so that every change is a ratio. A stretch is a range of the points
/// that are kept, from one cut up to the next.
class ChangeFinder {
 public:
  ChangeFinder(std::span<const double> values, double risk, double threshold)
      : scale_(values[0]),
        logs_(transformed(values, [&](double value) { return std::log(value / values[0]); })),
        risk_(risk),
        least_(std::log1p(threshold)),
        least_variance_(std::pow(least_ / 20, 2)),
        variance_(std::max(std::pow(rough_noise(logs_), 2), least_variance_)) {
    for (size_t at = 0; at < logs_.size(); ++at)
      (is_lone_spike(logs_, at, kSpike * std::sqrt(variance_)) ? spikes_ : kept_).push_back(at);
    // Values that only alternate have no odd ones among them.
    if (spikes_.size() * 4 > logs_.size()) {
      append(kept_, std::exchange(spikes_, {}));
      std::ranges::sort(kept_);
    }
    for (size_t i = 0; i < kept_.size(); ++i) sums_.push_back(sums_.back() + point(i));
    set_prices(static_cast<double>(kept_.size()) - 2);
  }

  Trend find() {
    search();
    do {
      move_cuts();
      estimate_noise();
    } while (remove_weak_cuts());
    Trend trend{.noise = std::sqrt(variance_)};
    const double middle_error = trend.noise * 2 / std::sqrt(static_cast<double>(kept_.size()));
    trend.least_change =
        std::expm1(std::max((std::sqrt(cut_price_) + kMarginToBeFound) * middle_error, least_));
    for (size_t i = 0; i + 1 < cuts_.size(); ++i) {
      add_stretch(i, trend);
      if (i > 0) add_step(i, trend);
    }
    add_odd_points(trend);
    return trend;
  }

 private:
  LineFit point(size_t i) const { return LineFit::of_point(place(i), logs_[kept_[i]]); }
  double place(size_t i) const { return static_cast<double>(kept_[i]); }
  LineFit between(size_t begin, size_t end) const { return sums_[end] - sums_[begin]; }
  LineFit stretch(size_t i) const { return between(cuts_[i], cuts_[i + 1]); }

  /// A cut can be at any place, so its risk is shared among them all.
  void set_prices(double freedom) {
    freedom_ = std::max(freedom, 1.0);
    const auto places = static_cast<double>(logs_.size());
    cut_price_ = std::pow(t_quantile(1 - risk_ / 2 / places, freedom_), 2);
    slope_price_ = std::pow(t_quantile(1 - risk_ / 2 / std::sqrt(places), freedom_), 2);
  }

  bool has_slope(const LineFit& fit) const {
    return fit.count >= kShortestSlope && fit.squares_of_slope() > slope_price_ * variance_;
  }

  /// The squares that are left unexplained, with the price of a slope if that is worth paying.
  double cost(const LineFit& fit) const {
    const double saved = fit.count >= kShortestSlope ? fit.squares_of_slope() : 0;
    return fit.squares_about_level() - std::max(saved - slope_price_ * variance_, 0.0);
  }

  double unexplained(const LineFit& fit) const {
    return std::max(fit.squares_about_level() - (has_slope(fit) ? fit.squares_of_slope() : 0), 0.0);
  }

  /// The cheapest cuts, by dynamic programming.
  void search() {
    const size_t count = kept_.size();
    const double price = kSearchDiscount * cut_price_ * variance_;
    std::vector<double> cheapest(count + 1);
    std::vector<size_t> last_cut(count + 1);
    std::vector<std::pair<double, size_t>> starts{{0, 0}};
    for (size_t end = kShortestLevel; end <= count; ++end) {
      if (end >= 2 * kShortestLevel) starts.emplace_back(0, end - kShortestLevel);
      for (auto& [total, start] : starts) total = cheapest[start] + cost(between(start, end));
      const auto best = std::ranges::min(starts);
      cheapest[end] = best.first + price;
      last_cut[end] = best.second;
      if (starts.size() < 2 * kBestStarts) continue;
      // The newest starts have had no chance to prove themselves, so they all stay.
      const auto newest = starts.end() - kBestStarts / 2;
      std::nth_element(starts.begin(), starts.begin() + kBestStarts, newest);
      starts.erase(starts.begin() + kBestStarts, newest);
    }
    for (cuts_ = {count}; cuts_.back() > 0;) cuts_.push_back(last_cut[cuts_.back()]);
    std::ranges::reverse(cuts_);
  }

  /// Of the two stretches beside cut `i`, if it were at `at`.
  double cost_with_cut(size_t i, size_t at) const {
    return cost(between(cuts_[i - 1], at)) + cost(between(at, cuts_[i + 1]));
  }

  /// The logarithm of the ratio between two stretches where they meet, which is before point `at`.
  struct Jump {
    double place;
    double size;
    double leverage;  ///< Its variance, over that of one point.
  };

  Jump jump_at(size_t cut, size_t at) const {
    const LineFit before = between(cuts_[cut - 1], at);
    const LineFit after = between(at, cuts_[cut + 1]);
    const double middle = (place(at - 1) + place(at)) / 2;
    return {middle,
            after.value_at(middle, has_slope(after)) - before.value_at(middle, has_slope(before)),
            after.leverage_at(middle, has_slope(after)) +
                before.leverage_at(middle, has_slope(before))};
  }

  /// Stretches that meet, as where a drift begins, are a simpler explanation than a jump.
  void move_cuts() {
    for (size_t i = 1; i + 1 < cuts_.size(); ++i) {
      double least = INFINITY;
      for (size_t at = cuts_[i - 1] + kShortestLevel; at + kShortestLevel <= cuts_[i + 1]; ++at) {
        const Jump jump = jump_at(i, at);
        const double total = cost_with_cut(i, at) + std::min(jump.size * jump.size / jump.leverage,
                                                             kJumpPrice * variance_);
        if (total >= least) continue;
        least = total;
        cuts_[i] = at;
      }
    }
  }

  void estimate_noise() {
    double squares = 0;
    // The place of a cut is fitted too.
    double freedom = static_cast<double>(kept_.size()) + 1;
    for (size_t i = 0; i + 1 < cuts_.size(); ++i) {
      squares += unexplained(stretch(i));
      freedom -= has_slope(stretch(i)) ? 3 : 2;
    }
    set_prices(freedom);
    variance_ = std::max(squares / freedom_, least_variance_);
  }

  /// A part of a history may be noisier than the rest.
  double variance_near(size_t cut) const {
    const LineFit before = stretch(cut - 1);
    const LineFit after = stretch(cut);
    return std::max(variance_,
                    (unexplained(before) + unexplained(after)) / (before.count + after.count - 2));
  }

  /// What a cut saves, in variances, without the one point that helps it most.
  double strength_of(size_t cut) const {
    const LineFit before = stretch(cut - 1);
    const LineFit after = stretch(cut);
    double least = INFINITY;
    for (size_t i = cuts_[cut - 1]; i < cuts_[cut + 1]; ++i) {
      const LineFit left = i < cuts_[cut] ? before - point(i) : before;
      const LineFit right = i < cuts_[cut] ? after : after - point(i);
      least = std::min(least, cost(left + right) - cost(left) - cost(right));
    }
    return least / variance_near(cut);
  }

  /// Those that are not worth their price, unless a weaker neighbour's going may strengthen them.
  bool remove_weak_cuts() {
    std::vector<double> strengths(cuts_.size(), INFINITY);
    for (size_t i = 1; i + 1 < cuts_.size(); ++i) strengths[i] = strength_of(i);
    std::vector<size_t> left;
    for (size_t i = 0; i < cuts_.size(); ++i) {
      const bool goes = strengths[i] < cut_price_ && strengths[i] < strengths[i - 1] &&
                        strengths[i] <= strengths[i + 1];
      if (!goes) left.push_back(cuts_[i]);
    }
    return std::exchange(cuts_, left).size() > left.size();
  }

  Interval interval_of(double logarithm, double variance) const {
    const double half = t_quantile(0.975, freedom_) * std::sqrt(variance);
    return {std::exp(logarithm - half), std::exp(logarithm + half)};
  }

  double fitted(const LineFit& fit, double at) const {
    return scale_ * std::exp(fit.value_at(at, has_slope(fit)));
  }

  void add_stretch(size_t i, Trend& trend) const {
    const LineFit fit = stretch(i);
    const size_t last = cuts_[i + 1] - 1;
    const Stretch whole{kept_[cuts_[i]], kept_[last], fitted(fit, place(cuts_[i])),
                        fitted(fit, place(last))};
    trend.stretches.push_back(whole);
    const double change = std::log(whole.to / whole.from);
    if (std::abs(change) < least_) return;
    for (size_t each = cuts_[i]; each <= last; ++each) {
      if ((fit - point(each)).squares_of_slope() < slope_price_ * variance_) return;
    }
    const double length = place(last) - place(cuts_[i]);
    trend.drifts.push_back(
        {whole, interval_of(change, variance_ * length * length / fit.spread())});
  }

  void add_step(size_t cut, Trend& trend) const {
    const LineFit before = stretch(cut - 1);
    const LineFit after = stretch(cut);
    const size_t at = cuts_[cut];
    const Jump jump = jump_at(cut, at);
    const double variance = variance_near(cut);
    // Where a slope begins or ends, there is a cut and no jump.
    if (std::abs(jump.size) < least_ ||
        jump.size * jump.size < cut_price_ * variance * jump.leverage)
      return;
    HistoryStep step{kept_[at],
                     kept_[at],
                     kept_[at],
                     fitted(before, jump.place),
                     fitted(after, jump.place),
                     interval_of(jump.size, variance * jump.leverage)};
    const double plausible = cost_with_cut(cut, at) + kPlausible * variance;
    for (size_t other = cuts_[cut - 1] + 1; other < cuts_[cut + 1]; ++other) {
      if (cost_with_cut(cut, other) > plausible) continue;
      // A point that was set aside may belong to either side.
      step.earliest = std::min(step.earliest, kept_[other - 1] + 1);
      step.latest = std::max(step.latest, kept_[other]);
    }
    const LineFit both = before + after;
    step.may_be_drift = has_slope(both) && unexplained(both) < plausible + kPlausible * variance;
    trend.steps.push_back(step);
  }

  void add_odd_points(Trend& trend) const {
    const double limit = std::max(std::sqrt(cut_price_ * variance_), least_);
    for (const size_t at : spikes_) {
      const auto kept_before =
          static_cast<size_t>(std::ranges::lower_bound(kept_, at) - kept_.begin());
      double nearest = INFINITY;
      // Beside a cut, it is odd only if it fits neither side.
      for (const size_t beside :
           {std::max<size_t>(kept_before, 1) - 1, std::min(kept_before, kept_.size() - 1)}) {
        const LineFit fit = stretch(std::ranges::upper_bound(cuts_, beside) - cuts_.begin() - 1);
        const double away = logs_[at] - fit.value_at(static_cast<double>(at), has_slope(fit));
        if (std::abs(away) < std::abs(nearest)) nearest = away;
      }
      if (std::abs(nearest) > limit) trend.odd.push_back({at, std::exp(nearest)});
    }
  }

  double scale_;
  std::vector<double> logs_;
  double risk_;
  double least_;
  double least_variance_;  ///< Values that repeat exactly must not make every wobble a change.
  double variance_;
  std::vector<size_t> kept_;
  std::vector<size_t> spikes_;
  std::vector<LineFit> sums_{LineFit()};  ///< Of the kept points before each position.
  std::vector<size_t> cuts_;              ///< From 0 to the number of kept points.
  double freedom_ = 1;
  double cut_price_ = 0;  ///< In variances, as is the next.
  double slope_price_ = 0;
};

}  // namespace

Trend find_changes(std::span<const double> values, double risk, double threshold) {
  return values.size() < kFewestPoints ? Trend() : ChangeFinder(values, risk, threshold).find();
}

}  // namespace wattmark
