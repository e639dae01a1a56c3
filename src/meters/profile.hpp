// When a meter's energy was used, as finely as carbon needs to know.
#pragma once

#include <map>
#include <set>
#include <utility>

#include "meters/timeline.hpp"
#include "model/carbon.hpp"

namespace wattmark {

/// Divides a run's time at every multiple of a period, and at the edges of the slots known so far.
/// The period lets a live view charge slots that arrive after their readings.
class Bins {
 public:
  explicit Bins(Seconds unix_anchor) : anchor_(unix_anchor) {}

  /// Until this is called there are no bins, and profiles cost nothing.
  void use_period(Seconds period) { period_ = period; }
  /// The next power of two, which divides the clock exactly.
  void use_about(Seconds period);
  void add_edge(Seconds unix_time) { edges_.insert(unix_time.value); }

  bool are_used() const { return period_ > Seconds(0); }
  Seconds anchor() const { return anchor_; }
  Period around(Seconds unix_time) const;

 private:
  Seconds anchor_;
  Seconds period_;
  std::set<double> edges_;
};

/// Amounts, by the time since 1970 at which their bin begins.
using Binned = std::map<double, double>;

double sum_of(const Binned& amounts);

class Profile {
 public:
  /// Spreads an amount over a stretch of one cell, on the run's clock. Its rate changes in a
  /// straight line, by `change` from one end to the other.
  void add(const Bins& bins, size_t cell, Seconds begin, Seconds end, double amount,
           double change = 0);
  /// Empties `other` into this.
  void take(Profile& other);
  void clear() { amounts_.clear(); }

  void add_to(Binned& into, const Scope& scope) const;

 private:
  std::map<std::pair<size_t, double>, double> amounts_;
};

}  // namespace wattmark
