// Fills a device's memory with copies of one product, again and again. The first copy is checked in
// full, and every later one must equal it bit for bit.
//
// The device must not wait for the host, so products and checks are queued in batches, and the
// count of wrong values is read once for each batch. Products and checks alternate, because many
// checks in a row would let the card's power dip.

#include <unistd.h>

#include <cmath>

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
constexpr Seconds kBurnBatch{0.1};

void tell(const std::string& line) {
  write_all(STDOUT_FILENO, line + '\n');
}

Seconds wait_for_end_time() {
  std::array<char, 64> line{};
  const ssize_t size = read(STDIN_FILENO, line.data(), line.size() - 1);
  return Seconds(size > 0 ? parse_number(line.data()).value_or(0) : 0);
}

size_t batch_size_for(Seconds one_product) {
  const double fitting = kBurnBatch / std::max(one_product, Seconds(1e-6));
  return static_cast<size_t>(std::clamp(std::round(fitting), 1.0, double{Tally::kSlots}));
}

void tell_of_wrong_values(BufferKernels& buffers) {
  if (const uint64_t wrong = buffers.wrong_words()) tell(strf("wrong {}", wrong));
}

}  // namespace

void work_at_burn(const Options& options, Device& device) {
  const std::unique_ptr<Product> product = Product::make(device, options, options.precisions.at(0));
  BufferKernels& buffers = product->buffers;
  const Buffer& right = *product->result;
  buffers.poison(right);
  size_t batch = batch_size_for(device.time([&] { product->queue(right); }));
  product->check(right);

  const auto share =
      static_cast<size_t>(static_cast<double>(device.free_memory()) * options.memory_share);
  size_t room = device.facts.is_cpu ? std::min(share, kMostOnCpu) : share;
  if (options.buffer != 0) room = options.buffer;
  std::vector<Memory> copies(std::clamp<size_t>(room / right.size, 1, kMostCopies));
  for (Memory& copy : copies) {
    copy = device.allocate(right.size);
    buffers.poison(*copy);
  }
  device.time([] {});
  tell(strf("ready {}", copies.size() * right.size));
  const Seconds end = wait_for_end_time();

  size_t made = 0;
  const auto queue_product = [&] {
    const Buffer& copy = *copies[made % copies.size()];
    // A copy is checked just before it is replaced, so the memory has had to hold it.
    if (made >= copies.size()) device.untimed([&] { buffers.check_and_poison(copy, right); });
    product->queue(copy);
    ++made;
  };
  do {
    const Seconds time = device.time([&] {
      for (size_t i = 0; i < batch; ++i) queue_product();
    });
    tell_of_wrong_values(buffers);
    tell(strf("work {} {}", static_cast<double>(batch) * product->operations(), time.value));
    batch = batch_size_for(time / static_cast<double>(batch));
  } while (boot_time() < end);
  tell("stopped");

  for (size_t i = 0; i < std::min(made, copies.size()); ++i) {
    buffers.check_and_poison(*copies[i], right);
    if ((i + 1) % Tally::kSlots == 0) tell_of_wrong_values(buffers);
  }
  tell_of_wrong_values(buffers);
  tell(strf("checked {}", made));
}

}  // namespace wattmark::gpu
