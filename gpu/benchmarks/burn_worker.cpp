// Fills a device's memory with copies of one product, again and again. The first copy is checked in
// full, and every later one must equal it bit for bit.

#include <unistd.h>

#include "benchmarks/benchmarks.hpp"
#include "benchmarks/product.hpp"
#include "os/clock.hpp"
#include "os/descriptor.hpp"
#include "text/numbers.hpp"

namespace wattmark::gpu {
namespace {

/// A CPU's memory is the machine's, and other work needs it.
constexpr size_t kMostOnCpu = size_t{256} << 20;
constexpr size_t kMostCopies = 4096;
constexpr Seconds kReportPeriod{0.1};

void tell(const std::string& line) {
  write_all(STDOUT_FILENO, line + '\n');
}

Seconds wait_for_end_time() {
  std::array<char, 64> line{};
  const ssize_t size = read(STDIN_FILENO, line.data(), line.size() - 1);
  return Seconds(size > 0 ? parse_number(line.data()).value_or(0) : 0);
}

}  // namespace

void work_at_burn(const Options& options, Device& device) {
  const std::unique_ptr<Product> product = Product::make(device, options, options.precisions.at(0));
  const Buffer& right = *product->result;
  product->buffers.poison(right);
  product->queue(right);
  product->check(right);

  const auto share =
      static_cast<size_t>(static_cast<double>(device.free_memory()) * options.memory_share);
  const size_t room = options.buffer != 0   ? options.buffer
                      : device.facts.is_cpu ? std::min(share, kMostOnCpu)
                                            : share;
  std::vector<Memory> copies(std::clamp<size_t>(room / right.size, 1, kMostCopies));
  for (Memory& copy : copies) {
    copy = device.allocate(right.size);
    product->buffers.poison(*copy);
  }
  device.time([] {});
  tell(strf("ready {}", copies.size() * right.size));
  const Seconds end = wait_for_end_time();

  // A copy is checked just before it is replaced, so the memory has had to hold it.
  size_t made = 0;
  Seconds reported = boot_time();
  double operations = 0;
  Seconds time;
  const auto check = [&](const Buffer& copy) {
    if (const uint32_t wrong = product->buffers.check_and_poison(copy, right))
      tell(strf("wrong {}", wrong));
  };
  for (bool is_last = false; !is_last; ++made) {
    const Buffer& copy = *copies[made % copies.size()];
    if (made >= copies.size()) check(copy);
    time += device.time([&] { product->queue(copy); });
    operations += product->operations();
    is_last = boot_time() >= end;
    if (!is_last && boot_time() - reported < kReportPeriod) continue;
    reported = boot_time();
    tell(strf("work {} {}", std::exchange(operations, 0), std::exchange(time, Seconds(0)).value));
  }
  tell("stopped");
  for (size_t i = 0; i < std::min(made, copies.size()); ++i) check(*copies[i]);
  tell(strf("checked {}", made));
}

}  // namespace wattmark::gpu
