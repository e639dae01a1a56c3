#include "support/gpu_sandbox.hpp"

#include "os/environment.hpp"
#include "text/words.hpp"

namespace wattmark::test {

GpuSandbox::GpuSandbox() {
  environment["POCL_CACHE_DIR"] =
      environment_variable("POCL_CACHE_DIR").value_or(fakes_folder() + "/pocl");
  environment["OCL_ICD_VENDORS"] = "/etc/OpenCL/vendors/pocl.icd";
  // A toolkit that this machine happens to have is not found.
  environment["CUDA_HOME"] = path("none");
  // PoCL's compiler leaks.
  environment["ASAN_OPTIONS"] += ":detect_leaks=0";
}

void GpuSandbox::use_cuda(const std::string& settings, const std::vector<std::string>& libraries) {
  std::filesystem::remove_all(path("lib"));
  std::filesystem::create_directory(path("lib"));
  const Path stand_in = Path(fakes_folder()) / "libfake_cuda.so";
  std::filesystem::create_symlink(stand_in, path("lib/libcuda.so.1"));
  for (const std::string& name : libraries)
    std::filesystem::create_symlink(stand_in, path("lib") / name);
  // An empty file ends the loader's search, which would otherwise go on to this machine's own.
  for (const char* name :
       {"libnvrtc.so.12", "libnvrtc.so.13", "libcublasLt.so.12", "libcublasLt.so.13"}) {
    if (!exists(strf("lib/{}", name))) write(strf("lib/{}", name), "");
  }
  environment["LD_LIBRARY_PATH"] = strf("{}:{}/new", path("lib").string(), fakes_folder());
  environment["FAKE_CUDA"] = settings;
}

Result GpuSandbox::gpu(const std::string& arguments, int status) {
  const Finished finished = sh(strf("wattmark-gpu {} > gpu.json", arguments));
  EXPECT_EQ(finished.status, status) << arguments << '\n' << finished.errors;
  return show("gpu.json");
}

std::vector<std::string> GpuSandbox::small_benchmarks() {
  return {"gemm --order 19 --kernel portable",
          "peak --items 11 --rounds 2",
          "memory --buffer 4444",
          "transfer --buffer 1004",
          "rfi --images 9,21,5",
          "burn --order 19 --buffer 4k --kernel portable"};
}

Result CudaSandbox::bench(const std::string& name, const std::string& arguments,
                          const std::string& sensors, int status) {
  environment["FAKE_NVML"] = sensors;
  environment.erase("CUDA_VISIBLE_DEVICES");
  const Finished finished =
      sh(strf("rm -rf r; wattmark bench {} --quick --repeat 1 --out r {}", name, arguments));
  EXPECT_EQ(finished.status, status) << finished.output << finished.errors;
  printed = finished.output;
  return show("r/" + name);
}

std::string CudaSandbox::failure_of(const std::string& settings, const std::string& arguments) {
  use_cuda(settings);
  const Result result = gpu(arguments, 1);
  EXPECT_EQ(read("gpu.json").find("FLOP/s"), std::string::npos);
  EXPECT_EQ(read("gpu.json").find("B/s"), std::string::npos);
  return result.message("benchmark_failed");
}

std::vector<std::string> CudaSandbox::calls(std::string_view prefix) const {
  const std::string log = read("calls");
  std::vector<std::string> lines;
  for (const std::string_view line : split(log, '\n')) {
    if (!line.empty() && line.starts_with(prefix)) lines.emplace_back(line);
  }
  return lines;
}

double CudaSandbox::bytes_downloaded() const {
  double bytes = 0;
  for (const std::string& line : calls("download "))
    bytes += std::stod(line.substr(line.find(' ')));
  return bytes;
}

}  // namespace wattmark::test
