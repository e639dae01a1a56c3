// wattmark-gpu's kernels beside clpeak, CLBlast and AOFlagger, on this machine's CPU. Each side's
// figure is its best of three, taken by turns.

#define CL_TARGET_OPENCL_VERSION 120
#include <clblast_c.h>

#include <cstdio>

#include "benchmarks/seeded.hpp"
#include "formats/pattern.hpp"
#include "model/error.hpp"
#include "os/clock.hpp"
#include "os/filter.hpp"
#include "sensors/host/host.hpp"

namespace wattmark {
namespace {

constexpr Seconds kCallTimeout{900};
constexpr size_t kOrder = 1024;

double ours(const std::string& benchmark, const std::string& metric) {
  const std::string json =
      filter_through({WATTMARK_PROGRAM "-gpu", benchmark, "--device", "cpu"}, "", kCallTimeout);
  return find_in(json, strf(R"("{}", "value": ([\d.e+]+))", metric)).number().value();
}

/// The best of its vector widths.
double clpeak(const char* test) {
  const std::string text = filter_through({"clpeak", "--use-event-timer", test}, "", kCallTimeout);
  double best = 0;
  for (const Match& line : Pattern(R"((?:float|double)\d*\s*:\s*([\d.]+))").all(text))
    best = std::max(best, line.number().value());
  return best * 1e9;
}

double clblast() {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  clGetPlatformIDs(1, &platform, nullptr);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr);
  static cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  static cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  std::vector<float> values(kOrder * kOrder);
  for (uint32_t i = 0; i < values.size(); ++i) values[i] = gpu::seeded_float(1, i);
  std::array<cl_mem, 3> matrices{};
  for (cl_mem& matrix : matrices)
    matrix =
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, values.size() * 4, values.data(), nullptr);
  double best = 0;
  for (const CLBlastTranspose second : {CLBlastTransposeNo, CLBlastTransposeYes}) {
    for (int i = 0; i < 10; ++i) {
      const Seconds began = boot_time();
      if (CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, second, kOrder, kOrder, kOrder, 1,
                       matrices[0], 0, kOrder, matrices[1], 0, kOrder, 0, matrices[2], 0, kOrder,
                       &queue, nullptr) != CLBlastSuccess) {
        throw Error("CLBlast failed");
      }
      clFinish(queue);
      best = std::max(best, 2.0 * kOrder * kOrder * kOrder / (boot_time() - began).value);
    }
  }
  for (cl_mem matrix : matrices) clReleaseMemObject(matrix);
  return best;
}

double aoflagger() {
  return std::stod(
      filter_through({FAKES_FOLDER "/aoflagger_reference", "time", std::to_string(usable_cpus())},
                     "", kCallTimeout));
}

template <class Peer>
void race(const char* benchmark, const char* metric, const char* peer_name, double target,
          Peer peer) {
  double own = 0;
  double theirs = 0;
  for (int round = 0; round < 3; ++round) {
    own = std::max(own, ours(benchmark, metric));
    theirs = std::max(theirs, peer());
  }
  std::puts(strf("{:<38}{:<44}{}x: {}", strf("gpu-{} {}", benchmark, metric),
                 strf("{:.2f}x {} ({:.3g}, {:.3g})", own / theirs, peer_name, own, theirs), target,
                 own / theirs >= target ? "met" : "MISSED")
                .c_str());
}

}  // namespace
}  // namespace wattmark

int main() try {
  using namespace wattmark;
  race("peak", "fp32_flops", "clpeak", 0.95, [] { return clpeak("--compute-sp"); });
  race("peak", "fp64_flops", "clpeak", 0.95, [] { return clpeak("--compute-dp"); });
  race("memory", "bandwidth", "clpeak", 0.95, [] { return clpeak("--global-bandwidth"); });
  race("gemm", "fp32_flops", "CLBlast", 1, clblast);
  race("rfi", "samples_per_second", "AOFlagger", 1, aoflagger);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
