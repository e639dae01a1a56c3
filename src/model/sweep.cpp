#include "model/sweep.hpp"

#include <numeric>
#include <random>

#include "model/error.hpp"

namespace wattmark {
namespace {

constexpr size_t kMostSettings = 1000;
constexpr double kMostSweepTrials = 100000;

}  // namespace

std::vector<Combination> combinations_of(const SweepPlan& plan) {
  std::vector<Combination> all(1);
  for (const auto& [name, values] : plan.parameters) {
    if (all.size() * values.size() > kMostSettings)
      throw Error("a sweep may have {} settings at most. Give fewer values", kMostSettings);
    std::vector<Combination> longer;
    for (const Combination& start : all) {
      for (const std::string& value : values) longer.emplace_back(start).emplace_back(name, value);
    }
    all = std::move(longer);
  }
  return all;
}

std::string label_of(const Combination& combination) {
  return join(
      transformed(combination, [](const auto& each) { return each.first + '=' + each.second; }),
      ", ");
}

std::vector<SweepTrial> trial_order(const SweepPlan& plan) {
  std::vector<size_t> settings(combinations_of(plan).size());
  if (static_cast<double>(settings.size()) * (1.0 * plan.warmup + plan.repeat) > kMostSweepTrials)
    throw Error("a sweep may have {} trials at most. Give fewer repeats", kMostSweepTrials);
  std::iota(settings.begin(), settings.end(), 0);
  std::mt19937 random(plan.seed);
  std::vector<SweepTrial> trials;
  for (int round = -plan.warmup; round < plan.repeat; ++round) {
    // std::shuffle may give another order with another standard library.
    for (size_t left = settings.size(); left > 1; --left)
      std::swap(settings[left - 1], settings[random() % left]);
    for (const size_t setting : settings)
      trials.push_back({setting, round < 0 ? round + plan.warmup : round, round < 0});
  }
  return trials;
}

}  // namespace wattmark
