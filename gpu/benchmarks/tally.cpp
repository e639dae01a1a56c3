#include "benchmarks/tally.hpp"

#include <utility>

#include "benchmarks/measurement.hpp"

namespace wattmark::gpu {

Tally::Tally(Device& device) : device_(device), counters_(device.allocate(sizeof last_read_)) {
  device.write(*counters_, 0, last_read_.data(), sizeof last_read_);
}

Named<std::string> Tally::definitions() {
  return {{"ITEMS", std::to_string(kItems)}, {"SPAN", strf("{}u", kSpan)}};
}

void Tally::queue_check(Program& program, const char* kernel, uint32_t count,
                        std::vector<Argument> arguments) {
  const auto slot = static_cast<uint32_t>(queued_counts_.size());
  if (slot == kSlots) throw std::logic_error("too many checks are queued");
  arguments.insert(arguments.end(), {count, counters_.get(), slot});
  program.launch(kernel, {ceiling(count, kSpan), 1}, {kItems, 1}, arguments);
  queued_counts_.push_back(count);
}

uint64_t Tally::collect() {
  const std::vector<uint32_t> counts = std::exchange(queued_counts_, {});
  if (counts.empty()) return 0;
  const std::array<Slot, kSlots> before = last_read_;
  device_.read(last_read_.data(), *counters_, 0, counts.size() * sizeof(Slot));
  uint64_t wrong = 0;
  for (size_t i = 0; i < counts.size(); ++i) {
    const uint32_t seen = last_read_.at(i).seen - before.at(i).seen;
    if (seen != counts[i])
      throw Error("the device did no work: it checked {} of {} values", seen, counts[i]);
    wrong += last_read_.at(i).wrong - before.at(i).wrong;
  }
  return wrong;
}

}  // namespace wattmark::gpu
