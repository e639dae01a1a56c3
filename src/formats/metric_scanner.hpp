// Finds the figures that `--metric` describes in a workload's output, line by line as it passes.
#pragma once

#include <array>
#include <functional>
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

/// Whether this is nan or inf, as C, Python or NumPy print them.
bool is_not_finite(std::string_view text);
Diagnostic not_finite_warning(const std::string& metric, std::string_view text);

class MetricScanner {
 public:
  using TakeValue = std::function<void(const std::string& name, double value)>;

  /// `take` is given every match that is a number, once its line has ended.
  explicit MetricScanner(const std::vector<MetricPattern>& patterns, TakeValue take = {});
  ~MetricScanner();

  /// `stream` is 0 or 1. Lines may be cut anywhere between calls.
  void scan(size_t stream, std::string_view bytes);

  /// Some output went by unseen, so a match from before it may not be the last.
  void note_gap();

  /// Each pattern's last match. The scanner is then ready for another trial.
  std::vector<Reported> finish();
  /// Warnings about the trial that `finish` last ended.
  const Diagnostics& warnings() const { return warnings_; }

 private:
  struct Search {
    MetricPattern pattern;
    std::unique_ptr<re2::RE2> regex;
    std::unique_ptr<re2::RE2> in_any_line;  ///< For a block of lines. Null if it uses \A or \z.
    std::optional<std::string> match;
    /// The same with nan and inf in place of its group. Null if that would match them anywhere.
    std::unique_ptr<re2::RE2> not_finite;
    std::string seen_not_finite;
  };

  /// A line that has not ended is scanned more than once, and each match must be passed on once.
  struct Pass {
    bool sets_last;
    size_t passes_on_before;  ///< An offset in the text.
  };
  static constexpr Pass kWhole{true, std::string_view::npos};
  static constexpr Pass kPreview{true, 0};
  static constexpr Pass kAfterPreview{false, std::string_view::npos};

  bool can_scan_at_once(std::string_view lines) const;
  void scan_lines(std::string_view lines);
  void scan_unfinished(size_t stream);
  void scan_line(std::string_view line, Pass pass);
  void find_all(Search& search, const re2::RE2& regex, std::string_view text, Pass pass);

  TakeValue take_;
  std::vector<Search> searches_;
  std::array<std::string, 2> unfinished_;
  Diagnostics warnings_;
  bool has_gap_ = false;
  std::array<bool, 2> has_grown_{};  ///< Since it was last scanned.
};

}  // namespace wattmark
