#include "device/cuda_libraries.hpp"

#include "os/environment.hpp"
#include "os/files.hpp"
#include "text/words.hpp"

namespace wattmark::gpu::cuda {
namespace {

/// NVRTC opens its built-ins by name alone, which fails outside the loader's path unless they are
/// already loaded.
Library open_with_builtins(const Path& path) {
  const std::string file = path.filename();
  if (path.has_parent_path() && file.starts_with("libnvrtc.so.")) {
    for (const std::string& name : names_in(path.parent_path())) {
      if (name.starts_with(strf("libnvrtc-builtins.so{}.", path.extension().string())))
        const Library builtins((path.parent_path() / name).c_str());
    }
  }
  return Library(path.c_str());
}

}  // namespace

Library open_library(const std::string& file) {
  Library library = open_with_builtins(file);
  if (library || file.starts_with("libcuda.")) return library;
  if (const std::optional<std::string> home = environment_variable("CUDA_HOME"))
    return open_with_builtins(Path(*home) / "lib64" / file);
  for (const std::string& folder :
       {environment_variable("CONDA_PREFIX").value_or("/usr") + "/lib",
        std::string("/usr/local/cuda/lib64"),
        strf("/usr/local/cuda-{}/lib64", file.substr(file.rfind('.') + 1))}) {
    if (!library) library = open_with_builtins(Path(folder) / file);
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
