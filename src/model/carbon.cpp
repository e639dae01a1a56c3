#include "model/carbon.hpp"

#include <algorithm>

#include "model/strf.hpp"

namespace wattmark {

std::map<double, Slot>::const_iterator SlotTable::first_ending_after(Seconds time) const {
  return by_end_.upper_bound(time.value);
}

bool SlotTable::add(const Slot& slot) {
  if (!(slot.period.begin < slot.period.end)) return false;
  for (Slot& old : within(slot.period)) {
    if (old == slot || (old.period == slot.period && old.kind > slot.kind)) return false;
    by_end_.erase(old.period.end.value);
    for (const Period rest :
         {Period{old.period.begin, slot.period.begin}, Period{slot.period.end, old.period.end}}) {
      old.period = rest;
      if (rest.begin < rest.end) by_end_[rest.end.value] = old;
    }
  }
  by_end_[slot.period.end.value] = slot;
  return true;
}

const Slot* SlotTable::at(Seconds time) const {
  const auto found = first_ending_after(time);
  return found != by_end_.end() && found->second.period.begin <= time ? &found->second : nullptr;
}

std::vector<Slot> SlotTable::within(Period period) const {
  std::vector<Slot> slots;
  for (auto each = first_ending_after(period.begin);
       each != by_end_.end() && each->second.period.begin < period.end; ++each) {
    slots.push_back(each->second);
  }
  return slots;
}

std::vector<Period> SlotTable::gaps(Period period) const {
  std::vector<Period> missing;
  Seconds reached = period.begin;
  for (const Slot& slot : within(period)) {
    if (slot.period.begin > reached) missing.push_back({reached, slot.period.begin});
    reached = slot.period.end;
  }
  if (reached < period.end) missing.push_back({reached, period.end});
  return missing;
}

Emissions emissions_of(const std::vector<Slot>& slots) {
  const auto agrees = [&](const Slot& slot) { return slot.emissions == slots[0].emissions; };
  const bool is_one = !slots.empty() && std::ranges::all_of(slots, agrees);
  return is_one ? slots[0].emissions : Emissions::unstated;
}

std::string basis_of(const std::vector<Slot>& slots) {
  const auto listed = [&](const auto& words, auto field) {
    std::vector<std::string> used;
    for (size_t i = 0; i < words.size(); ++i) {
      const auto has_it = [&](const Slot& slot) { return static_cast<size_t>(slot.*field) == i; };
      if (*words[i] != '\0' && std::ranges::any_of(slots, has_it)) used.emplace_back(words[i]);
    }
    return join(used, " and ");
  };
  const std::string emissions = listed(kEmissionsInWords, &Slot::emissions);
  std::string kinds = listed(kSlotKindNames, &Slot::kind);
  if (kinds == "given") kinds = "given by the user";
  return emissions.empty() ? kinds : strf("{}; {}", emissions, kinds);
}

}  // namespace wattmark
