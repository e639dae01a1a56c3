// Finds the figures that `--metric` describes in a workload's output, line by line as it passes.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "model/event.hpp"
#include "model/run.hpp"

namespace re2 {
class RE2;
}

namespace wattmark {

/// Reads `NAME:UNIT:higher|lower:REGEX`. Throws, naming the part that is wrong.
MetricPattern parse_metric_pattern(std::string_view text);

class MetricScanner {
 public:
  explicit MetricScanner(const std::vector<MetricPattern>& patterns);
  ~MetricScanner();

  /// `stream` is 0 or 1. Lines may be cut anywhere between calls.
  void scan(size_t stream, std::string_view bytes);

  /// Each pattern's last match. The scanner is then ready for another trial.
  std::vector<Reported> finish();

 private:
  struct Search {
    MetricPattern pattern;
    std::unique_ptr<re2::RE2> regex;
    std::unique_ptr<re2::RE2> in_any_line;  ///< For a block of lines. Null if it uses \A or \z.
    std::optional<std::string> match;
  };

  bool may_match(std::string_view lines) const;
  void scan_unfinished(size_t stream);
  void scan_line(std::string_view line);

  std::vector<Search> searches_;
  std::array<std::string, 2> unfinished_;
  std::array<bool, 2> has_grown_{};  ///< Since it was last scanned.
};

}  // namespace wattmark
