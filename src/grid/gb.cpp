// The Carbon Intensity API of Great Britain's National Energy System Operator.

#include "grid/gb_regions.hpp"
#include "grid/service.hpp"
#include "model/error.hpp"
#include "model/utc.hpp"
#include "os/clock.hpp"

namespace wattmark {
namespace {

constexpr Seconds kFirstRegionalDay{1525910400};  // 2018-05-10
constexpr int kMaxDaysPerRequest = 13;

std::string url_time(Seconds time) {
  return in_utc(time, "%Y-%m-%dT%H:%MZ");
}

/// Why the figure is implausible, or "". It is if no fuel emits that much, or if it is under half
/// of what the reported mix would emit by the service's own factors.
std::string doubt_about(GramsPerKwh figure, const Record& mix) {
  if (figure.value > 1000) return strf("{} g/kWh is more than coal emits", figure.value);
  double least = 0;
  std::vector<std::string> shares;
  for (const auto& [fuel, factor] : {std::pair("gas", 394), {"coal", 937}, {"biomass", 120}}) {
    for (const Record& part : mix.children) {
      const double percent = part["fuel"].text == fuel ? part["perc"].number().value_or(0) : 0;
      least += percent / 100 * factor;
      if (percent >= 1) shares.push_back(strf("{}% {}", percent, fuel));
    }
  }
  if (figure.value >= least / 2 - 5) return "";
  return strf("{} g/kWh contradicts a mix of {}", figure.value, join(shares, " and "));
}

class Gb : public Service {
 public:
  Gb(const std::string& place, const GridAccess& access)
      : Service("the GB Carbon Intensity API", access.gb_url, access),
        is_national_(place == kGbNational),
        region_(gb_region_id(place)),
        route_(is_national_ ? "/intensity" : "/regional/intensity") {
    if (!is_national_)
      suffix_ =
          region_ ? strf("/regionid/{}", *region_) : "/postcode/" + resolve_gb_place(place).place;
  }

 private:
  // Requests are for whole days and half hours, so that other runs find them in the cache. The
  // routes for "now" are not used, because they can lag by a slot.
  std::string fetch(Period period, SlotTable& slots) override {
    std::string failure;
    const auto keep_first_failure = [&](const std::string& why) {
      if (failure.empty()) failure = why;
    };
    const Seconds present = round_down(unix_time(), kHalfHour);
    if (period.overlaps({present, present + kDay * 2})) {
      keep_first_failure(ask(strf("{}/{}/fw48h{}", route_, url_time(present), suffix_),
                             {present, std::min(period.end, present + kDay)}, slots));
    }
    if (!is_national_ && period.begin < kFirstRegionalDay) {
      keep_first_failure("GB's regional figures begin on 2018-05-10");
      period.begin = kFirstRegionalDay;
    }
    period.end = std::min(period.end, present + kDay * 2);
    const std::vector<Period> gaps = slots.gaps(period);
    if (gaps.empty()) return failure;
    const Period wanted{gaps.front().begin, gaps.back().end};
    // A range gives the slots that end within it, so a day's last slot comes with the next day.
    const Seconds last_day = round_down(wanted.end + kHalfHour - Seconds(1e-3), kDay);
    for (Seconds day = round_down(wanted.begin, kDay); day <= last_day;) {
      Seconds end = day + kDay;
      while (end <= last_day && end < day + kDay * kMaxDaysPerRequest && in_utc(end, "%j") != "001")
        end += kDay;
      keep_first_failure(ask(
          strf("{}/{}/{}{}", route_, url_time(day), url_time(end - Seconds(60)), suffix_),
          {std::max(wanted.begin, day - kHalfHour), std::min(wanted.end, end - kHalfHour)}, slots));
      day = end;
    }
    return failure;
  }

  std::vector<Slot> slots_in(const Record& reply) const override {
    std::vector<Slot> slots;
    const Record& data = reply["data"];
    if (data["data"]) {
      add_region(data, slots);
      return slots;
    }
    for (const Record& entry : data.children) {
      if (entry["data"]) add_region(entry, slots);
      for (const Record& region : entry["regions"].children) {
        if (is_wanted_region(region)) add_slot(entry, region, slots);
      }
      if (is_national_) add_slot(entry, entry, slots);
    }
    return slots;
  }

  bool is_wanted_region(const Record& region) const {
    const std::optional<int> id = is_national_ ? gb_region_id("GB") : region_;
    return id && region["regionid"].number() == *id;
  }

  void add_region(const Record& region, std::vector<Slot>& slots) const {
    // The id in a postcode's reply has been wrong, and is never used.
    if ((is_national_ || region_) && region["regionid"] && !is_wanted_region(region))
      throw Error("it is about another region");
    for (const Record& entry : region["data"].children) add_slot(entry, entry, slots);
  }

  static void add_slot(const Record& times, const Record& figures, std::vector<Slot>& slots) {
    const std::optional<Seconds> from = time_in(times["from"]);
    const std::optional<Seconds> to = time_in(times["to"]);
    const std::optional<GramsPerKwh> actual = intensity_in(figures["intensity"]["actual"]);
    const std::optional<GramsPerKwh> figure =
        actual ? actual : intensity_in(figures["intensity"]["forecast"]);
    if (!from || !to || !figure || *to - *from > kHour) return;
    slots.push_back({{*from, *to},
                     *figure,
                     actual ? SlotKind::actual : SlotKind::forecast,
                     Emissions::generation,
                     doubt_about(*figure, figures["generationmix"])});
  }

  bool is_national_;
  std::optional<int> region_;
  std::string route_;
  std::string suffix_;
};

}  // namespace

std::unique_ptr<Grid> open_gb(const std::string& place, const GridAccess& access) {
  return std::make_unique<Gb>(place, access);
}

}  // namespace wattmark
