#include "measure/step_search.hpp"

#include <utility>

namespace wattmark {

StepSearch::StepSearch(int gpu, bool at_start, Seconds time, Joules counter, Watts power)
    : step_{.gpu = gpu,
            .at_start = at_start,
            .before = counter,
            .after = counter,
            .outside = power},
      began_(time),
      polled_(time) {}

StepSearch::Progress StepSearch::add(Seconds time, std::optional<Joules> counter) {
  constexpr Seconds kLongestStep{0.15};
  const Seconds between_polls = (std::exchange(polled_, time) + time) / 2;
  if (!counter || *counter < step_.after) return Progress::counter_is_still;
  if (*counter == step_.after) {
    const Seconds waited = time - (has_stepped_ ? step_.stepped_at : began_);
    return waited > kLongestStep ? Progress::counter_is_still : Progress::searching;
  }
  if (std::exchange(has_stepped_, true)) {
    step_.period = between_polls - step_.stepped_at;
    return Progress::found;
  }
  step_.after = *counter;
  step_.stepped_at = between_polls;
  return step_.at_start ? Progress::searching : Progress::found;
}

}  // namespace wattmark
