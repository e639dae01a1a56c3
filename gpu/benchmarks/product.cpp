#include "benchmarks/product.hpp"

#include <cmath>

#include "benchmarks/seeded.hpp"

namespace wattmark::gpu {
namespace {

constexpr uint32_t kSeedA = 1;
constexpr uint32_t kSeedB = 2;
constexpr unsigned kProbeOrder = 1024;
constexpr unsigned kLargestOrder = 8192;
constexpr Seconds kLongestProduct{0.25};
constexpr unsigned kSampledLines = 32;

size_t bytes_of(unsigned order, const Format& format) {
  return size_t{ceiling(size_t{order} * order * format.size, 4)} * 4;
}

}  // namespace

unsigned order_for(Seconds probe, size_t room, Precision precision) {
  unsigned order = kProbeOrder;
  for (Seconds time = probe * 8; order < kLargestOrder && time < kLongestProduct; time = time * 8) {
    if (bytes_of(order * 2, formats_of(precision).output) > room) break;
    order *= 2;
  }
  return order;
}

std::unique_ptr<Product> Product::make(Device& device, const Options& options,
                                       Precision precision) {
  auto probe = std::make_unique<Product>(device, options, precision,
                                         options.order != 0 ? options.order : kProbeOrder);
  if (options.order != 0 || device.facts.is_cpu) return probe;
  const auto once = [&] { return device.time([&] { probe->queue(*probe->result); }); };
  const unsigned order =
      order_for(std::min({once(), once(), once()}),
                std::min(device.free_memory() / 4, device.facts.largest_buffer), precision);
  if (order == kProbeOrder) return probe;
  probe.reset();
  return std::make_unique<Product>(device, options, precision, order);
}

Product::Product(Device& device, const Options& options, Precision precision, unsigned size)
    : order(size),
      buffers(device),
      device_(device),
      precision_(precision),
      formats_(formats_of(precision)) {
  const std::string lacking = options.is_portable ? "the portable kernel has only FP32 and FP64"
                                                  : device.why_no_vendor_gemm();
  if (lacking.empty()) {
    vendor_ = device.vendor_gemm(precision, order);
  } else if (precision > Precision::fp32) {
    throw Unsupported("{}", lacking);
  } else {
    build_portable(options);
  }
  inputs_ = matrix_program(formats_.input);
  for (const auto& [matrix, seed] : {std::pair(&a_, kSeedA), {&b_, kSeedB}}) {
    *matrix = device.allocate(bytes_of(order, formats_.input));
    launch_over(*inputs_, "fill_matrix", size_t{order} * order,
                {matrix->get(), order * order, seed});
  }
  result = device.allocate(bytes_of(order, formats_.output));
  if (vendor_) choose_candidate();
}

void Product::build_portable(const Options& options) {
  const unsigned size = formats_.input.size;
  if (size == 8 && !device_.facts.has_fp64) throw Unsupported("the device has no FP64");
  const unsigned width = options.width_for(device_, size, 16);
  std::vector<unsigned> tile{16, 16, 8, 2, 16};
  // A CPU's sums fill three quarters of its 16 or 32 vector registers.
  if (options.shapes_for_cpu(device_)) tile = {1, 1, 6, width * size == 64 ? 4U : 2U, 32};
  if (!options.tile.empty()) tile = options.tile;
  const unsigned columns = tile[0] * tile[3] * width;
  const unsigned rows = tile[1] * tile[2];
  while (tile[4] > width && size_t{rows + columns} * tile[4] * size > device_.facts.local_memory)
    tile[4] /= 2;
  if (tile[4] % width != 0)
    throw Error("the tile's depth must be a multiple of the width, {}", width);
  Named<std::string> definitions{{"REAL", std::string(formats_.input.type)},
                                 {"WIDTH", std::to_string(width)}};
  size_t i = 0;
  for (const char* name : {"ACROSS", "DOWN", "ROWS", "VECTORS", "DEPTH"})
    definitions.emplace_back(name, std::to_string(tile[i++]));
  portable_ = device_.build(kernel_source("gemm", definitions));
  items_ = {tile[0], tile[1]};
  groups_ = {ceiling(order, columns), ceiling(order, rows)};
}

void Product::choose_candidate() {
  // Twice through, so that the first is not judged at an idle card's clock.
  std::vector<Seconds> times(vendor_->candidates(), Seconds(HUGE_VAL));
  for (size_t turn = 0; turn < times.size() * 2; ++turn) {
    candidate_ = turn % times.size();
    queue(*result);
    times[candidate_] = device_.time([&] { queue(*result); });
  }
  candidate_ = std::min_element(times.begin(), times.end()) - times.begin();
}

std::unique_ptr<Program> Product::matrix_program(const Format& format) const {
  Named<std::string> definitions = format.definitions();
  definitions.emplace_back("REAL", device_.facts.has_fp64 ? "double" : "float");
  return device_.build(kernel_source("matrix", definitions));
}

void Product::queue(const Buffer& into) {
  if (vendor_) return vendor_->launch(candidate_, into, *a_, *b_);
  portable_->launch("gemm", groups_, items_, {&into, a_.get(), b_.get(), order});
}

/// The inputs are even from -1 to 1, so each has a variance of a third.
double Product::usual_element() const {
  return std::sqrt(order) / 3 * formats_.scale * formats_.scale;
}

/// Freivalds' check, C x = A (B x), which every element takes part in.
template <class Real>
void Product::check_every_row(const Buffer& product) {
  std::array<std::vector<Real>, 4> host;
  std::array<Memory, 4> vectors;
  for (size_t i = 0; i < host.size(); ++i) {
    host[i].assign(order, NAN);
    for (uint32_t k = 0; i == 0 && k < order; ++k) host[0][k] = seeded_bits(3, k) < 0 ? -1 : 1;
    vectors[i] = device_.allocate(order * sizeof(Real));
    device_.write(*vectors[i], 0, host[i].data(), vectors[i]->size);
  }
  const std::unique_ptr<Program> outputs = matrix_program(formats_.output);
  launch_over(
      *inputs_, "times_vector", order,
      {vectors[1].get(), b_.get(), vectors[0].get(), order, index_in_b(1, 0), index_in_b(0, 1)});
  launch_over(*inputs_, "times_vector", order,
              {vectors[2].get(), a_.get(), vectors[1].get(), order, order, 1U});
  launch_over(*outputs, "times_vector", order,
              {vectors[3].get(), &product, vectors[0].get(), order, order, 1U});
  for (const size_t i : {2, 3}) device_.read(host[i].data(), *vectors[i], 0, vectors[i]->size);
  const double allowed =
      12 * formats_.noise(precision_, order) * usual_element() * std::sqrt(order);
  for (unsigned row = 0; row < order; ++row) {
    if (!(std::abs(host[2][row] - host[3][row]) <= allowed))
      throw Error("a wrong answer: row {} of the product adds up to {:.9g}, not {:.9g}", row,
                  host[3][row], host[2][row]);
  }
}

/// On the host alone, so that it also shows that the device made the inputs and did the sums.
double Product::check_samples(const Buffer& product) {
  const unsigned count = std::min(order, kSampledLines);
  const auto line = [&](unsigned i) { return count > 1 ? i * (order - 1) / (count - 1) : 0; };
  struct Input {
    double stored;
    double exact;
  };
  std::vector<Input> rows;
  std::vector<Input> columns;
  for (unsigned i = 0; i < count * order; ++i) {
    const uint32_t in_a = line(i / order) * order + i % order;
    const uint32_t in_b = index_in_b(i % order, line(i / order));
    rows.push_back({formats_.input.input(kSeedA, in_a), seeded_double(kSeedA, in_a)});
    columns.push_back({formats_.input.input(kSeedB, in_b), seeded_double(kSeedB, in_b)});
  }
  const unsigned size = formats_.output.size;
  const double allowed = 16 * formats_.noise(precision_, order) * usual_element();
  std::vector<unsigned char> row(size_t{order} * size);
  long double errors = 0;
  long double squares = 0;
  for (unsigned i = 0; i < count * count; ++i) {
    if (i % count == 0) device_.read(row.data(), product, line(i / count) * row.size(), row.size());
    long double stored = 0;
    long double exact = 0;
    for (unsigned k = 0; k < order; ++k) {
      const Input& left = rows[i / count * order + k];
      const Input& right = columns[i % count * order + k];
      stored += static_cast<long double>(left.stored) * right.stored;
      exact += static_cast<long double>(left.exact) * right.exact;
    }
    const double got = formats_.output.value_at(&row[size_t{line(i % count)} * size]);
    if (!(std::abs(got - stored) <= allowed)) {
      throw Error("a wrong answer: element {}, {} of the product is {:.9g}, not {:.9g}",
                  line(i / count), line(i % count), got, static_cast<double>(stored));
    }
    errors += std::pow(got / (formats_.scale * formats_.scale) - exact, 2);
    squares += exact * exact;
  }
  return static_cast<double>(std::sqrt(errors / squares));
}

double Product::check(const Buffer& product) {
  const double error = check_samples(product);
  device_.facts.has_fp64 ? check_every_row<double>(product) : check_every_row<float>(product);
  return error;
}

}  // namespace wattmark::gpu
