#include "results/carbon_fill.hpp"

#include <sys/stat.h>

#include "diagnose/summarise.hpp"
#include "os/clock.hpp"
#include "results/liveness.hpp"
#include "results/results.hpp"
#include "store/journal_reader.hpp"
#include "store/journal_writer.hpp"

namespace wattmark {
namespace {

Costing with_changes(const Costing& old, const Costing& changes) {
  const auto latest = [&](auto field) { return changes.*field ? changes.*field : old.*field; };
  return {latest(&Costing::price),         latest(&Costing::embodied_gpu),
          latest(&Costing::embodied_host), latest(&Costing::lifetime),
          latest(&Costing::share),         latest(&Costing::charge)};
}

/// A job's record is root's, and its user must still be able to read it, whatever root's umask is.
class RecordUmask {
 public:
  explicit RecordUmask(bool is_job_record) : before_(umask(022)) {
    if (!is_job_record) umask(before_);
  }
  RecordUmask(const RecordUmask&) = delete;
  RecordUmask& operator=(const RecordUmask&) = delete;
  ~RecordUmask() { umask(before_); }

 private:
  mode_t before_;
};

/// Drops slots that the run already has, unless the new figure is more certain or removes a doubt.
void drop_known_slots(const SlotTable& known, std::vector<Slot>& slots) {
  std::erase_if(slots, [&](const Slot& slot) {
    const Slot* old = known.at(slot.period.begin);
    if (old == nullptr || !known.gaps(slot.period).empty()) return false;
    return slot.kind <= old->kind && (old->doubt.empty() || !slot.doubt.empty());
  });
}

}  // namespace

std::optional<Period> period_to_charge(const Summary& run) {
  const Metric* time = run.results[metric::kWallTime];
  const Seconds length = std::max(run.elapsed, Seconds(time != nullptr ? time->value : 0));
  if (run.results[metric::kEnergy] == nullptr || run.unix_start <= Seconds(0) ||
      length <= Seconds(0))
    return std::nullopt;
  return Period{run.unix_start, run.unix_start + length};
}

Filled CarbonFiller::fill(const RunFolder& run) {
  RunAccumulator recorded(read_header(run));
  JournalReader(run).read_new(recorded);
  Filled filled{summarise(recorded, is_alive(recorded))};
  filled.summary.path = run.path.string();
  const auto refuse = [&](std::string why) {
    filled.outcome = Filled::Outcome::refused;
    filled.reason = std::move(why);
    return filled;
  };
  if (filled.summary.status == Status::running) return refuse("it is still running");
  if (filled.summary.results[metric::kEnergy] == nullptr) return filled;

  const Account& old = recorded.ledger.current();
  CarbonFilled next{
      unix_time(),
      request_.source.value_or(old.source.is_default ? request_.source_if_none.value_or(old.source)
                                                     : old.source),
      with_changes(old.costing, request_.costing)};
  next.source.pue = request_.pue.value_or(old.source.pue);
  const bool is_same_source =
      next.source.source == old.source.source && next.source.timezone == old.source.timezone;
  next.keeps_slots = is_same_source;

  GridRead fetched;
  if (next.source.varies) {
    const std::optional<Period> period = period_to_charge(filled.summary);
    if (!period) return refuse("it does not say when it ran");
    const std::vector<Slot> old_slots = old.slots.within(*period);
    const bool is_final = is_same_source && !lacks_slots(filled.summary) &&
                          std::ranges::all_of(old_slots, [](const Slot& slot) {
                            return slot.kind >= SlotKind::given && slot.doubt.empty();
                          });
    // A file that is named again may have been corrected.
    const bool is_file_again = request_.source && next.source.source.starts_with("file:");
    if (!is_final || is_file_again) fetched = grids_.read(next.source, *period);
    if (!is_same_source && fetched.slots.empty()) return refuse(fetched.failure);
    if (is_file_again && !fetched.slots.empty() && fetched.slots != old_slots)
      next.keeps_slots = false;
    if (next.keeps_slots) drop_known_slots(old.slots, fetched.slots);
  }
  if (!next.keeps_slots || !fetched.slots.empty() || next.source.pue != old.source.pue ||
      next.costing != old.costing) {
    const RecordUmask readable(recorded.header.plan.is_job_record);
    store_fill(run, next, fetched);
    filled = {conclude_run(run, recorded.header), Filled::Outcome::changed};
  }
  if (lacks_slots(filled.summary)) filled.reason = fetched.failure;
  return filled;
}

}  // namespace wattmark
