#include "sets/conclusion.hpp"

#include "compare/wording.hpp"
#include "model/strf.hpp"
#include "present/quantities.hpp"

namespace wattmark {
namespace {

constexpr size_t kMostTiesNamed = 3;

class Concluder {
 public:
  Concluder(const SettingRanking& ranking, const SharedNoise& time, const SharedNoise& energy)
      : ranking_(ranking), settings_(ranking.settings), time_(time), energy_(energy) {}

  std::string text() const {
    const size_t count = std::ranges::count_if(
        settings_, [](const RankedSetting& each) { return each.speed.has_value(); });
    if (count == 0) return "No setting gave a result.";
    if (settings_.size() == 1) return strf("{} is the only setting.", settings_[0].label);
    if (count == 1) return strf("Only {} gave a result.", settings_[0].label);
    if (ranking_.has_intervals && !ranking_.has_clear_difference) {
      return strf(
          "The {} settings cannot be told apart, since trials vary by {}% in time{}. More "
          "repeats may separate them.",
          count, figures(time_.deviation() * 100, 2),
          energy_.is_known() ? strf(" and {}% in energy", figures(energy_.deviation() * 100, 2))
                             : "");
    }
    const size_t chosen = ranking_.recommended.value_or(0);
    return recommendation() + (ranking_.has_intervals ? "." : ", going by one trial each.") +
           ties(chosen) + cheaper_but_slower(chosen);
  }

 private:
  double energy_of(size_t i) const { return settings_[i].energy.value_or(Metric()).value; }
  bool is_clear(const SharedNoise& noise, size_t one, size_t other) const {
    return !ranking_.has_intervals || noise.differ(one, other);
  }

  /// Such as "2.0% more time", of one setting against another.
  std::string extra_time(size_t one, size_t other) const {
    const double ratio = settings_[one].slowness / settings_[other].slowness;
    return is_clear(time_, one, other) ? change_in_words(ratio, Aspect::amount) + " time"
                                       : "no clear difference in time";
  }
  std::string saving(size_t one, size_t other) const {
    return change_in_words(energy_of(one) / energy_of(other), Aspect::amount);
  }

  std::string case_for_fastest(const std::string& within) const {
    const bool is_cheapest = ranking_.least_energy == 0;
    bool is_faster = true;
    bool is_cheaper = true;
    for (size_t i = 1; i < settings_.size() && settings_[i].speed; ++i) {
      is_faster = is_faster && is_clear(time_, 0, i);
      if (settings_[i].energy && (is_cheapest || settings_[i].slowness <= 1 + ranking_.within))
        is_cheaper = is_cheaper && is_clear(energy_, 0, i);
    }
    const std::string speed =
        strf("{} is {}the fastest", settings_[0].label, is_faster ? "" : "among ");
    if (!ranking_.least_energy) return speed + ", and energy could not be ranked";
    if (!ranking_.recommended) return speed + ", but it has no whole figure for energy";
    const std::string among = is_cheapest ? "" : strf(" within {} of that time", within);
    return is_cheaper ? strf("{}, and uses the least energy{}", speed, among)
                      : strf("{}, and no other{} uses less energy", speed, among);
  }

  std::string recommendation() const {
    const std::string& fastest = settings_[0].label;
    const size_t chosen = ranking_.recommended.value_or(0);
    const std::string within = strf("{:g}%", ranking_.within * 100);
    if (chosen == 0) return case_for_fastest(within);
    std::string start =
        strf("{} uses the least energy within {} of the fastest", settings_[chosen].label, within);
    if (!settings_[0].energy) return start;
    if (!is_clear(energy_, chosen, 0))
      return strf("{}, but not clearly less than the fastest, {}", start, fastest);
    return strf("{}: {}, for {}", start, saving(chosen, 0), extra_time(chosen, 0));
  }

  std::string ties(size_t chosen) const {
    std::vector<std::string> tied;
    for (const RankedSetting& each : settings_) {
      if (each.is_tied) tied.push_back(each.label);
    }
    // The recommendation has said so already, if that is the fastest.
    if (tied.empty() || (tied.size() == 1 && chosen > 0 && settings_[0].is_tied)) return "";
    return strf(" It cannot be told apart from {}.", tied.size() > kMostTiesNamed
                                                         ? counted(tied.size(), "other setting")
                                                         : join(tied, " or "));
  }

  std::string cheaper_but_slower(size_t chosen) const {
    const size_t cheapest = ranking_.least_energy.value_or(chosen);
    if (cheapest == chosen || !ranking_.recommended || !is_clear(energy_, cheapest, chosen))
      return "";
    return strf(" If time matters less, {} uses {} energy than that, for {}.",
                settings_[cheapest].label, saving(cheapest, chosen), extra_time(cheapest, chosen));
  }

  const SettingRanking& ranking_;
  const std::vector<RankedSetting>& settings_;
  const SharedNoise& time_;
  const SharedNoise& energy_;
};

}  // namespace

std::string conclusion_of(const SettingRanking& ranking, const SharedNoise& time,
                          const SharedNoise& energy) {
  return Concluder(ranking, time, energy).text();
}

}  // namespace wattmark
