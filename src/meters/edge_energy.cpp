#include "meters/edge_energy.hpp"

#include <cmath>

namespace wattmark {
namespace {

/// How far a power reading may be from the counter's own idea of the power.
constexpr double kPowerTolerance = 0.1;
/// A reading that is further from an edge says nothing about the power there.
constexpr Seconds kFurthestPower{1.5};

}  // namespace

EdgeEnergy::Sums& EdgeEnergy::Sums::operator+=(const Sums& other) {
  energy += other.energy;
  uncertainty += other.uncertainty;
  unknown_edges += other.unknown_edges;
  return *this;
}

void EdgeEnergy::add_counter(TimeRange call, Joules value) {
  so_far_.reset();
  steps_.add(call, value);
  last_read_ = call.latest;
  const std::vector<Edge>& edges = timeline_->edges();
  const Seconds needed =
      settled_.edges < edges.size() ? std::min(edges[settled_.edges].time, last_read_) : last_read_;
  steps_.forget_before(needed);
  while (!powers_.empty() && powers_.front().first < needed - kFurthestPower) powers_.pop_front();
}

void EdgeEnergy::add_power(Seconds time, Watts power) {
  // A card with no counter would otherwise keep every one.
  constexpr size_t kMostPowers = 256;
  so_far_.reset();
  if (powers_.size() == kMostPowers) powers_.pop_front();
  powers_.emplace_back(time, power);
}

bool EdgeEnergy::has_edges_to_settle() const {
  const std::vector<Edge>& edges = timeline_->edges();
  return settled_.edges < edges.size() &&
         edges[settled_.edges].time + CounterSteps::kReach < last_read_;
}

void EdgeEnergy::settle_edges(const Power& power) {
  while (has_edges_to_settle()) settle_next(settled_, power);
}

SidePower EdgeEnergy::side_of(size_t edge, int direction, const Power& power) const {
  const std::vector<Edge>& edges = timeline_->edges();
  const Edge& own = edges[edge];
  const size_t other = edge + direction;
  SidePower side{.least = power.lowest * power.scale * (1 - kPowerTolerance),
                 .most = power.highest * power.scale * (1 + kPowerTolerance),
                 .until = other < edges.size() ? edges[other].time : Seconds(1e18 * direction)};
  if (direction < 0 ? own.before.has_value() : own.after.has_value()) return side;

  Seconds nearest = kFurthestPower;
  for (const auto& [time, watts] : powers_) {
    const Seconds distance = (time - own.time) * direction;
    if (distance < Seconds(0) || distance > nearest) continue;
    nearest = distance;
    side.outside = {watts * power.scale, power.lowest * power.scale};
    side.most = std::max(side.outside->read * (1 + kPowerTolerance), side.least);
  }
  return side;
}

void EdgeEnergy::settle_next(Progress& progress, const Power& power) const {
  const size_t number = progress.edges++;
  const Edge& edge = timeline_->edges()[number];
  std::optional<EdgeEstimate> estimate =
      estimate_edge(steps_, edge.time, side_of(number, -1, power), side_of(number, 1, power),
                    progress.latest ? &progress.latest->step_time : nullptr);
  // The counter runs on through a gap, but cannot say how much of it fell inside a trial.
  if (estimate && edge.is_outer() && cadence_.is_gap(estimate->unread) &&
      std::abs((estimate->step_time - edge.time).value) > kFurthestPower.value) {
    estimate.reset();
  }
  // A script's first mark comes just after the start, which is known better.
  if (estimate && progress.latest && !edge.is_outer() && !timeline_->edges()[number - 1].before) {
    const Seconds since = edge.time - timeline_->edges()[number - 1].time;
    const Watts most = std::max(power.highest * power.scale, estimate->most_power);
    const Joules uncertainty =
        progress.latest->uncertainty + (most - power.lowest * power.scale) * since;
    if (since < kCounterStep && uncertainty <= estimate->uncertainty) {
      estimate->value = progress.latest->value + power.lowest * power.scale * since;
      estimate->uncertainty = uncertainty;
    }
  }
  progress.latest = estimate;
  for (const auto& [cell, sign] : {std::pair(edge.before, 1), std::pair(edge.after, -1)}) {
    if (!cell) continue;
    Sums& sums = progress.sums[*cell];
    if (!estimate) {
      ++sums.unknown_edges;
      continue;
    }
    sums.energy += estimate->value * sign;
    sums.uncertainty.add(edge, estimate->uncertainty);
  }
}

std::optional<EdgeEnergy::Amount> EdgeEnergy::over(const Scope& scope, const Power& power) const {
  if (steps_.size() == 0 || scope.is_unfinished()) return std::nullopt;
  if (!so_far_) so_far_ = settled_;
  while (so_far_->edges < timeline_->edges().size()) settle_next(*so_far_, power);
  if (so_far_->sums.over_all_of(*scope.trial).unknown_edges > 0) return std::nullopt;
  const Sums sums = so_far_->sums.over(scope);
  return Amount{std::max(sums.energy, Joules(0)), sums.uncertainty.over(scope)};
}

}  // namespace wattmark
