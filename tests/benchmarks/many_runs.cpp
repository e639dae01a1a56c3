// How long it takes to compare two sets of 1,000 runs, each of three trials on eight stand-in GPUs,
// beside the time that reading their summaries' bytes takes.

#include <cstdio>
#include <cstdlib>

#include "model/error.hpp"
#include "os/clock.hpp"
#include "os/files.hpp"
#include "os/filter.hpp"
#include "store/run_folder.hpp"
#include "store/summary_json.hpp"

namespace wattmark {
namespace {

constexpr int kRuns = 1000;

double seconds_for(const std::string& script) {
  double best = 1e9;
  for (int i = 0; i < 3; ++i) {
    const Seconds began = boot_time();
    filter_through({"sh", "-c", script, WATTMARK_PROGRAM}, "", Seconds(600));
    best = std::min(best, (boot_time() - began).value);
  }
  return best;
}

void measure() {
  setenv("LD_LIBRARY_PATH", FAKES_FOLDER "/new", 1);
  setenv("FAKE_NVML", "gpus=8", 1);
  filter_through({WATTMARK_PROGRAM, "run", "--out", "one", "--repeat", "3", "sleep", "0.5"}, "",
                 Seconds(60));
  Summary run = summary_from_json(read_file("one/summary.json", size_t{1} << 24));
  for (const char* set : {"a", "b"}) {
    std::filesystem::create_directory(set);
    for (int i = 0; i < kRuns; ++i) {
      const RunFolder copy{Path(set) / std::to_string(i)};
      std::filesystem::copy("one", copy.path, std::filesystem::copy_options::recursive);
      run.name = strf("job-{}", i);
      replace_file(copy.summary(), to_json(run));
    }
  }
  const double floor = seconds_for("cat a/*/summary.json b/*/summary.json > /dev/null");
  for (const char* words : {"compare a b", "compare a b --json"}) {
    const double time = seconds_for(strf("\"$0\" {} > /dev/null", words));
    std::puts(strf("{:<38}{:<44}2 s: {}", words,
                   strf("{:.2f} s, {:.0f}x cat of the summaries", time, time / floor),
                   time < 2 ? "met" : "MISSED")
                  .c_str());
  }
}

}  // namespace
}  // namespace wattmark

int main() try {
  std::string scratch = std::filesystem::temp_directory_path() / "wattmark-many-XXXXXX";
  if (mkdtemp(scratch.data()) == nullptr) return 1;
  std::filesystem::current_path(scratch);
  wattmark::measure();
  std::filesystem::remove_all(scratch);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
