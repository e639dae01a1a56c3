#include "meters/profile.hpp"

#include <cmath>

#include "model/utc.hpp"

namespace wattmark {

void Bins::use_about(Seconds period) {
  period_ = Seconds(std::exp2(std::ceil(std::log2(std::max(period.value, 0.01)))));
}

Period Bins::around(Seconds unix_time) const {
  const Seconds begin = round_down(unix_time, period_);
  Period bin{begin, begin + period_};
  const auto next = edges_.upper_bound(unix_time.value);
  if (next != edges_.end()) bin.end = std::min(bin.end, Seconds(*next));
  if (next != edges_.begin()) bin.begin = std::max(bin.begin, Seconds(*std::prev(next)));
  return bin;
}

double sum_of(const Binned& amounts) {
  double sum = 0;
  for (const auto& [begin, amount] : amounts) sum += amount;
  return sum;
}

void Profile::add(const Bins& bins, size_t cell, Seconds begin, Seconds end, double amount,
                  double change) {
  // A damaged journal may hold any time at all.
  if (!bins.are_used() || !(end - begin < kYear * 10)) return;
  for (Seconds from = begin; from < end;) {
    const Period bin = bins.around(bins.anchor() + from);
    Seconds to = std::min(end, bin.end - bins.anchor());
    if (to <= from) to = end;
    const double middle = ((from - begin) + (to - end)) / (end - begin) / 2;
    amounts_[{cell, bin.begin.value}] +=
        amount * ((to - from) / (end - begin)) + change * middle * (to - from).value;
    from = to;
  }
}

void Profile::take(Profile& other) {
  for (const auto& [key, amount] : other.amounts_) amounts_[key] += amount;
  other.clear();
}

void Profile::add_to(Binned& into, const Scope& scope) const {
  for (const size_t cell : scope.cells) {
    for (auto each = amounts_.lower_bound({cell, -HUGE_VAL});
         each != amounts_.end() && each->first.first == cell; ++each) {
      into[each->first.second] += each->second;
    }
  }
}

}  // namespace wattmark
