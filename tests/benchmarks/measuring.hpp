// What the benchmarks of wattmark's own cost share: a scratch folder, parts chosen by name, and the
// lines that they print.
#pragma once

#include <cstdio>
#include <cstdlib>

#include "model/metric.hpp"
#include "model/strf.hpp"
#include "os/files.hpp"

namespace wattmark {

inline void report(const std::string& what, const std::string& figure,
                   const std::string& verdict = "") {
  std::puts(strf("{:<38}{:<48}{}", what, figure, verdict).c_str());
  std::fflush(stdout);
}

inline std::string against(const std::string& target, bool is_met) {
  return strf("{}: {}", target, is_met ? "met" : "MISSED");
}

/// Runs the parts that the arguments name, or all, with the stand-in NVML. Returns the exit status.
inline int measure_parts(int argc, char** argv, const Named<void (*)()>& parts) try {
  setenv("LD_LIBRARY_PATH", FAKES_FOLDER "/new", 1);
  for (const auto& [name, measure] : parts) {
    if (argc > 1 && std::count(argv + 1, argv + argc, name) == 0) continue;
    const ScratchFolder scratch("wattmark-benchmark");
    std::filesystem::current_path(scratch.path());
    measure();
    std::filesystem::current_path("/");
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}

}  // namespace wattmark
