// A run, a set or a comparison, as a page: the verdict and the warnings first.
#pragma once

#include <functional>

#include "model/acceptance.hpp"
#include "model/history.hpp"
#include "report/document.hpp"

namespace wattmark {

/// What only a run's own folder or file can give. `side` and `run` are positions.
struct Details {
  /// `buckets` bounds the points of each line. Nothing if there is no journal.
  std::function<std::optional<Timelines>(size_t side, size_t run, const Summary&, size_t buckets)>
      timelines;
  std::function<std::string(const Summary& run)> last_output;
};

Document page_of_run(const Summary& run, const Details& details);
Document page_of_set(const std::string& title, SetSummary set, const Details& details,
                     const std::optional<FleetFindings>& fleet = std::nullopt,
                     const std::optional<RunHistory>& history = std::nullopt);
/// The sign-off, and after it, on the screen only, what helps to find a cause.
Document page_of_acceptance(const std::string& title, const std::vector<Summary>& runs,
                            const Details& details, const FleetFindings& fleet,
                            const Acceptance& acceptance);
Document page_of_comparison(const std::vector<Side>& sides, const Comparison& comparison,
                            const Details& details);

}  // namespace wattmark
