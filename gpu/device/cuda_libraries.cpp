#include "device/cuda_libraries.hpp"

#include "os/environment.hpp"
#include "text/words.hpp"

namespace wattmark::gpu::cuda {

Library open_library(const std::string& file) {
  Library library(file.c_str());
  if (library || file.starts_with("libcuda.")) return library;
  if (const std::optional<std::string> home = environment_variable("CUDA_HOME"))
    return Library(strf("{}/lib64/{}", *home, file).c_str());
  for (const std::string& folder :
       {environment_variable("CONDA_PREFIX").value_or("/usr") + "/lib",
        std::string("/usr/local/cuda/lib64"),
        strf("/usr/local/cuda-{}/lib64", file.substr(file.rfind('.') + 1))}) {
    if (!library) library = Library(strf("{}/{}", folder, file).c_str());
  }
  return library;
}

std::vector<int> versions_for(int capability, int driver_version) {
  std::vector<int> versions;
  if (driver_version >= 13000 && capability >= 75) versions.push_back(13);
  if (driver_version >= 12000) versions.push_back(12);
  return versions;
}

std::string compile(const Nvrtc& nvrtc, const std::string& source, int capability) {
  Handle program = nullptr;
  if (nvrtc.nvrtcCreateProgram(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr) != 0)
    throw Error("NVRTC would not start");
  const std::string target = strf("--gpu-architecture=sm_{}", capability);
  const char* option = target.c_str();
  const bool has_compiled = nvrtc.nvrtcCompileProgram(program, 1, &option) == 0;
  size_t size = 0;
  (has_compiled ? nvrtc.nvrtcGetCUBINSize : nvrtc.nvrtcGetProgramLogSize)(program, &size);
  std::string output(size, '\0');
  (has_compiled ? nvrtc.nvrtcGetCUBIN : nvrtc.nvrtcGetProgramLog)(program, output.data());
  nvrtc.nvrtcDestroyProgram(&program);
  if (has_compiled) return output;
  throw Error("a kernel did not compile: {}",
              trim(output.substr(0, std::min<size_t>(output.find('\0'), 500))));
}

}  // namespace wattmark::gpu::cuda
