// A run's sources of carbon intensity: its own, and each that `carbon fill` has given it since.
#pragma once

#include <vector>

#include "meters/profile.hpp"
#include "model/event.hpp"
#include "model/run.hpp"

namespace wattmark {

struct Account {
  CarbonSource source;
  Costing costing;
  SlotTable slots;
  std::string failure;  ///< Of the latest attempt to get slots.
  std::vector<std::string> notes;
  Seconds replaced_at;  ///< Since 1970.

  std::string why_no_slots() const {
    return failure.empty() ? source.source + " gave no figure in time" : failure;
  }
};

class Ledger {
 public:
  explicit Ledger(const RunHeader& header);

  void add(const CarbonFilled& filled);
  void add(const GridRead& read);

  /// Oldest first. The last is the one in force.
  const std::vector<Account>& accounts() const { return accounts_; }
  const Account& current() const { return accounts_.back(); }

  Bins bins;

 private:
  void open(Account account);

  std::vector<Account> accounts_;
};

}  // namespace wattmark
