#include "run/grid_follower.hpp"

#include <cmath>

#include "analysis/run_accumulator.hpp"
#include "model/error.hpp"
#include "model/utc.hpp"
#include "os/clock.hpp"
#include "os/log.hpp"
#include "results/liveness.hpp"
#include "store/journal_json.hpp"
#include "store/journal_reader.hpp"

namespace wattmark {
namespace {

/// Enough for the live view to cross into the next slot. An older forecast does not stand in for a
/// service that has since gone down.
constexpr Seconds kAhead = kHour;
/// How far back actual figures may still replace forecasts.
constexpr Seconds kRevised = kHour * 2;

/// By the run's own clock, so a change to the wall clock has no effect.
Period so_far(const RunHeader& header) {
  return {header.unix_anchor, header.unix_anchor + time_in_run(header)};
}

class SlotFetcher {
 public:
  SlotFetcher(const RunFolder& folder, const RunHeader& header, const GridAccess& access)
      : header_(header), access_(access), file_(folder.grid()) {}

  /// Returns the time until the next refresh.
  Seconds refresh() {
    const Period run = so_far(header_);
    std::vector<Period> wanted{{std::max(run.begin, run.end - kRevised), run.end}};
    const std::vector<Period> gaps = known_.gaps({run.begin, wanted[0].begin});
    if (!gaps.empty()) wanted.push_back({gaps.front().begin, gaps.back().end});
    GridRead changes;
    std::optional<Seconds> retry_after;
    try {
      const std::unique_ptr<Grid> grid = open_grid(header_.plan.carbon, access_);
      for (const Period period : wanted) keep_changes(grid->read(period, kAhead), changes);
      retry_after = grid->retry_after();
    } catch (const Error& error) {
      changes.failure = error.what();
    }
    if (file_.append(to_json_lines(changes)) != 0) known_ = {};

    const Seconds now = so_far(header_).end;
    const std::vector<Period> to_come = known_.gaps({run.end - Seconds(1e-3), now + kAhead});
    const Seconds known_until = to_come.empty() ? now + kAhead : to_come[0].begin;
    failures_ = known_until > run.end ? 0 : failures_ + 1;
    is_told_to_wait_ = retry_after.has_value();
    return next_refresh(now, known_until, failures_, retry_after) - now;
  }

  void finish() {
    if (!is_told_to_wait_ && !known_.gaps(so_far(header_)).empty()) refresh();
  }

 private:
  void keep_changes(GridRead read, GridRead& changes) {
    for (Slot& slot : read.slots) {
      if (known_.add(slot)) changes.slots.push_back(std::move(slot));
    }
    if (changes.failure.empty()) changes.failure = read.failure;
    changes.notes = read.notes;
  }

  const RunHeader& header_;
  const GridAccess& access_;
  AppendFile file_;
  SlotTable known_;
  int failures_ = 0;
  bool is_told_to_wait_ = false;
};

}  // namespace

Seconds next_refresh(Seconds now, Seconds known_until, int failures,
                     std::optional<Seconds> retry_after) {
  constexpr Seconds kJustAfter{5};
  Seconds next = round_down(now - kJustAfter, kHalfHour) + kHalfHour + kJustAfter;
  if (failures == 0) return std::min(next, std::max(known_until, now) + Seconds(1));
  next = std::min(next, now + Seconds(15 * std::pow(2, std::min(failures - 1, 6))));
  return std::max(next, now + std::min(retry_after.value_or(Seconds(0)), kHalfHour));
}

GridFollower::GridFollower(const RunFolder& folder, const RunHeader& header,
                           const GridAccess& access)
    : folder_(folder), header_(header), process_("wm-grid", [&](const Descriptor& socket) {
        lower_own_priority();
        log_to_file(folder.log());
        SlotFetcher fetcher(folder, header, access);
        while (!wait_until_readable(socket.get(), fetcher.refresh())) {
        }
        fetcher.finish();
      }) {}

void GridFollower::ask_to_finish() {
  RunAccumulator recorded(header_);
  try {
    JournalReader::read_grid(folder_, recorded);
  } catch (const Error&) {
    // What cannot be read is missing, and the summary will say why.
  }
  if (recorded.ledger.current().slots.gaps(so_far(header_)).empty()) return;
  asked_ = boot_time();
  send_message(process_.socket, "finish");
}

Seconds GridFollower::stop(Seconds timeout) {
  const bool has_ended = process_.stop(asked_ ? *asked_ + timeout - boot_time() : Seconds(0));
  was_cut_off_ = asked_ && !has_ended;
  return process_.cpu_time();
}

}  // namespace wattmark
