// The method that every benchmark shares: warm up, poison the outputs, time by the device's events
// in a marked phase, and then check the answer.
#pragma once

#include <span>

#include "benchmarks/options.hpp"
#include "benchmarks/outcome.hpp"

namespace wattmark::gpu {

/// One thing to time, ready on one device.
class Task {
 public:
  virtual ~Task() = default;
  /// Makes the outputs wrong, so that only the timed work can make them right.
  virtual void poison() = 0;
  virtual void queue() = 0;
  /// Throws if the answer is wrong. Otherwise adds its figures, given how often it ran in a second.
  virtual void conclude(double per_second, Member& member) = 0;
};

/// May throw `Unsupported`.
using Prepare = std::function<std::unique_ptr<Task>(Device&)>;

/// On all those members at once. One that cannot do it has `rate` absent with the reason, and one
/// that goes wrong has a failure.
void measure(std::span<Member> members, const std::string& phase, const Kind& rate, Seconds length,
             const Prepare& prepare);

/// Tells a wattmark that runs this program that a phase begins.
void mark(const std::string& phase);

constexpr unsigned ceiling(size_t count, size_t each) {
  return static_cast<unsigned>((count + each - 1) / each);
}

inline constexpr unsigned kGroup = 256;

/// An item for each of `count`, and a few over.
void launch_over(Program& program, const char* kernel, size_t count,
                 const std::vector<Argument>& arguments, unsigned group = kGroup);

}  // namespace wattmark::gpu
