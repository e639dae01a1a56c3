// wattmark-gpu: prints one benchmark's result as JSON. Exits 0, 1 if it failed, 2 on bad usage, or
// 3 if there is no device to run on.

#include <unistd.h>

#include <CLI/CLI.hpp>

#include "benchmarks/benchmarks.hpp"
#include "benchmarks/number_formats.hpp"
#include "device/discovery.hpp"
#include "model/run.hpp"
#include "os/descriptor.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark::gpu {
namespace {

struct Request {
  std::string benchmark;
  std::string device = "gpu";
  std::string backend = "auto";
  std::vector<std::string> only;
  std::string precisions = "auto";
  std::string buffer = "0";
  std::string kernel = "auto";
  std::string worker;     ///< Its device's id, or if it has none its position.
  bool explains = false;  ///< For `wattmark doctor`: print JSON even if there is no GPU to use.
  Options options;
};

void declare(CLI::App& app, Request& request) {
  Options& options = request.options;
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  app.set_version_flag("--version", strf("wattmark-gpu {}", program_version()));
  app.footer(
      "Sizes of 0 suit the device. wattmark bench adds the energy.\n\nExample:\n  wattmark-gpu "
      "gemm --precisions fp32,bf16");
  app.add_option("benchmark", request.benchmark)
      ->required()
      ->check(CLI::IsMember({"gemm", "peak", "memory", "transfer", "burn", "rfi", "devices"}));
  app.add_option("--device", request.device)->check(CLI::IsMember({"gpu", "cpu"}));
  app.add_option("--backend", request.backend)->check(CLI::IsMember({"auto", "cuda", "opencl"}));
  app.add_option("--time", options.time.value, "Seconds, of each timed phase")
      ->check(CLI::Range(0.0, 1e7));
  app.add_option("--precisions", request.precisions, "Of fp64,fp32,tf32,fp16,bf16,fp8,int8");
  app.add_option("--kernel", request.kernel, "For matrix products")
      ->check(CLI::IsMember({"auto", "portable"}));
  app.add_option("--order", options.order, "Of the matrices")->check(CLI::Range(0, 32768));
  app.add_option("--buffer", request.buffer,
                 "The bytes of a buffer, or of all that burn fills, such as 1G");
  app.add_option("--memory-share", options.memory_share, "What burn fills of the free memory")
      ->check(CLI::Range(0.0, 0.98));
  app.add_option("--items", options.items, "Of peak's kernel")->check(CLI::Range(0, 1 << 24));
  app.add_option("--rounds", options.rounds, "Of peak's loop")->check(CLI::Range(0, 1 << 16));
  app.add_option("--width", options.width, "Of the kernels' vectors")
      ->check(CLI::IsMember({0, 1, 2, 4, 8, 16}));
  app.add_flag("--gpu-shape", options.has_gpu_shape, "A GPU's tiles and widths, even on a CPU");
  app.add_option("--worker", request.worker)->group("");
  app.add_flag("--explain", request.explains)->group("");
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::Throw)->delimiter(',');
  app.add_option("--only", request.only, "PCI addresses, or UUIDs of cards or MIG slices");
  app.add_option("--images", options.images, "CHANNELS,TIMES,COUNT for rfi")
      ->expected(3)
      ->check(CLI::Range(0, 1 << 15));
  app.add_option("--tile", options.tile, "ACROSS,DOWN,ROWS,VECTORS,DEPTH")
      ->expected(5)
      ->check(CLI::Range(1, 1024));
}

void settle(Request& request) {
  Options& options = request.options;
  options.is_portable = request.kernel == "portable";
  const std::optional<double> bytes = parse_size(request.buffer);
  // Kernels count a buffer's words in 32 bits.
  if (!bytes || *bytes < 0 || (*bytes > 0x1p33 && request.benchmark != "burn"))
    throw Error("--buffer: '{}' is not a size of up to 8G", request.buffer);
  if (!options.images.empty() && options.images[0] * options.images[1] == 0)
    throw Error("--images: an image needs a channel and a time");
  options.buffer = static_cast<size_t>(*bytes);
  if (request.precisions == "auto") return;
  for (const std::string_view name : split(request.precisions, ',')) {
    const auto* found = std::find(kPrecisionNames.begin(), kPrecisionNames.end(), lower_case(name));
    const std::vector<std::string> known(kPrecisionNames.begin(), kPrecisionNames.end());
    if (found == kPrecisionNames.end())
      throw Error("'{}' is not one of the precisions {}", name, join(known, ", "));
    options.precisions.push_back(static_cast<Precision>(found - kPrecisionNames.begin()));
  }
}

Discovery discover(const Request& request) {
  return request.device == "cpu" ? find_cpu(request.backend)
                                 : find_gpus(request.backend, request.only);
}

int work(const Request& request) {
  try {
    // Positions shift when a card drops out, and its worker must not go on with another.
    const Discovery found = discover(request);
    for (size_t i = 0; i < found.devices.size(); ++i) {
      if (id_or_position(found.devices[i]->facts, i) != request.worker) continue;
      work_at_burn(request.options, *found.devices[i]);
      return 0;
    }
    throw Error("the device has gone");
  } catch (const std::exception& error) {
    write_all(STDOUT_FILENO, strf("error {}\n", error.what()));
    return 1;
  }
}

/// A MIG slice has only some of its card's, and its peak is worked out from these.
void add_multiprocessors(Outcome& outcome) {
  for (Member& member : outcome.members) {
    const DeviceFacts& facts = member.device->facts;
    if (facts.is_nvidia)
      member.add({"multiprocessors", "", Better::neither, Across::none}, facts.units);
  }
}

void run_benchmark(const Request& request, const std::vector<std::string>& command,
                   Outcome& outcome) {
  const std::map<std::string, void (*)(const Options&, Outcome&)> simple{{"gemm", run_gemm},
                                                                         {"peak", run_peak},
                                                                         {"memory", run_memory},
                                                                         {"transfer", run_transfer},
                                                                         {"rfi", run_rfi}};
  if (simple.contains(request.benchmark)) simple.at(request.benchmark)(request.options, outcome);
  if (request.benchmark == "devices") label_kernel(request.options, outcome);
  if (request.benchmark == "burn") run_burn(request.options, command, outcome);
  add_multiprocessors(outcome);
}

int run(const Request& request, const std::vector<std::string>& command) {
  Discovery found;
  try {
    found = discover(request);
  } catch (const NoUsableGpu& error) {
    const Outcome nothing{
        .benchmark = "gpu-devices", .missing_gpus = error.what(), .obstacles = {error.obstacle}};
    if (request.explains) write_all(STDOUT_FILENO, to_json(nothing));
    throw;
  }
  Outcome outcome{.benchmark = "gpu-" + request.benchmark,
                  .missing_gpus = found.failure,
                  .obstacles = found.obstacles};
  std::set<std::string> backends;
  for (auto& device : found.devices) {
    backends.insert(device->facts.backend);
    outcome.members.push_back({std::move(device)});
  }
  outcome.parameters = {{"device", request.device}};
  if (!backends.empty())
    outcome.parameters.emplace_back("backend", join({backends.begin(), backends.end()}, "+"));
  if (request.device == "cpu") {
    outcome.diagnostics.push_back(
        {code::kCpuDevice,
         strf("This ran on the CPU, through OpenCL ({}). It says nothing of any GPU.",
              outcome.members[0].device->facts.name)});
  }
  if (!found.left_out.empty())
    outcome.diagnostics.push_back({code::kGpuLeftOut, found.left_out + '.'});
  // A failed benchmark gives no speed, so running it on the other cards would only cost time.
  if (found.failure.empty()) run_benchmark(request, command, outcome);
  if (write_all(STDOUT_FILENO, to_json(outcome)) != 0) throw Error("cannot write the result");
  if (!outcome.failure().empty()) throw Error("{}", outcome.failure());
  return 0;
}

}  // namespace
}  // namespace wattmark::gpu

int main(int argc, char** argv) {
  using namespace wattmark;
  int status = 2;
  try {
    gpu::Request request;
    CLI::App app("GPU benchmarks that check their own answers", "wattmark-gpu");
    gpu::declare(app, request);
    try {
      app.parse(argc, argv);
    } catch (const CLI::Success& asked) {
      return app.exit(asked);
    }
    gpu::settle(request);
    status = 1;
    std::vector<std::string> command(argv, argv + argc);
    command[0] = "/proc/self/exe";
    return request.worker.empty() ? gpu::run(request, command) : gpu::work(request);
  } catch (const std::exception& error) {
    write_all(STDERR_FILENO, strf("error: {}\n", error.what()));
    return dynamic_cast<const gpu::Unsupported*>(&error) != nullptr ? 3 : status;
  }
}
