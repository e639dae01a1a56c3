// The keys by which runs are chosen and grouped.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/summary.hpp"

namespace wattmark {

/// A tag, or else a built-in key such as `host`, or else a parameter. Empty if the run has none.
std::string value_of_key(const Summary& run, std::string_view key);

/// Every key that the run has a value for.
std::vector<std::string> keys_of(const Summary& run);

struct RunFilter {
  /// A run must match each key, with any one of the values that are given for it.
  Named<std::string> where;
  std::optional<Seconds> since;
  std::optional<Seconds> before;

  bool keeps(const Summary& run) const;
};

/// What `list` shows of a metric: its total where it has one, and otherwise its mean.
std::optional<double> listed_value(const Results& results, std::string_view metric);

}  // namespace wattmark
