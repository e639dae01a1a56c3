#include "store/journal_checks.hpp"

#include <utility>

namespace wattmark {

bool RepeatedRows::is_repeat(std::string_view line, const Reading& row, bool is_imported) {
  constexpr size_t kRemembered = 4096;
  /// A sampler that is stuck for 15 s is replaced, so no row is later than this.
  constexpr Seconds kLatestRow{30};
  const size_t hash = std::hash<std::string_view>()(line);
  if (!first_hash_) recent_hashes_.resize(kRemembered);
  const bool was_seen =
      std::exchange(recent_hashes_[hash % kRemembered], hash) == hash || hash == first_hash_;
  if (!first_hash_) first_hash_ = hash;
  Device& device = devices_[row.device];
  if (row.time > device.latest) {
    device = {row.time};
    return false;
  }
  if (!device.is_repeating && is_imported && row.time == device.latest) return false;
  if (!was_seen && device.latest - row.time <= kLatestRow) return device.is_repeating;
  // One repeated row says nothing of the next. A jump back says that a whole stretch comes again.
  if (row.time < device.latest) {
    for (auto& [index, each] : devices_)
      each.is_repeating = each.is_repeating || each.latest > row.time;
  }
  return true;
}

EventOrder::Finding EventOrder::check(const Event& event) {
  const bool is_start = std::holds_alternative<TrialStarted>(event.what);
  const bool is_end = std::holds_alternative<TrialEnded>(event.what);
  const auto* run_end = std::get_if<RunEnded>(&event.what);
  const bool has_come_before =
      (is_start && last_start_ >= event.time) || (is_end && last_end_ >= event.time);
  // A jump back says that a whole stretch comes again.
  if (has_come_before && event.time < latest_) is_repeating_ = true;
  if (event.time > latest_) is_repeating_ = false;
  latest_ = std::max(latest_, event.time);
  if (has_come_before || is_repeating_) return Finding::repeat;

  Finding finding = Finding::fine;
  if (!last_start_ && (is_end || std::holds_alternative<Marked>(event.what))) {
    last_start_ = Seconds(0);
    is_in_trial_ = true;
    finding = Finding::first_start_is_lost;
  } else if ((is_start && is_in_trial_) || (is_end && !is_in_trial_) ||
             (run_end != nullptr && run_end->status == Status::ok &&
              (is_in_trial_ || !last_start_))) {
    finding = Finding::trial_is_lost;
  }
  if (is_start) last_start_ = event.time;
  if (is_end) last_end_ = event.time;
  if (is_start || is_end) is_in_trial_ = is_start;
  return finding;
}

}  // namespace wattmark
