#include "carbon/ledger.hpp"

namespace wattmark {

Ledger::Ledger(const RunHeader& header) : bins(header.unix_anchor) {
  open({header.plan.carbon, header.plan.costing});
}

void Ledger::open(Account account) {
  if (account.source.varies && !bins.are_used()) bins.use_period(kHalfHour);
  accounts_.push_back(std::move(account));
}

void Ledger::add(const CarbonFilled& filled) {
  accounts_.back().replaced_at = filled.at;
  Account account{filled.source, filled.costing};
  if (filled.keeps_slots) account.slots = current().slots;
  open(std::move(account));
}

void Ledger::add(const GridRead& read) {
  Account& account = accounts_.back();
  for (const Slot& slot : read.slots) {
    account.slots.add(slot);
    bins.add_edge(slot.period.begin);
    bins.add_edge(slot.period.end);
  }
  account.failure = read.failure;
  account.notes = read.notes;
}

}  // namespace wattmark
