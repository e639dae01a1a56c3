// AOFlagger is under the GPL, so only this program links it.
//
//   aoflagger_reference compare CHANNELS TIMES    how many of our flags differ from its
//   aoflagger_reference time THREADS              its samples per second on gpu-rfi's images
//
// Given an input mask that flags everything, version 3.1 takes the noise scale as 1, so passing
// ours as its factors pins the scale. An eta of 0.25 is exact in its float sums, as 0.2 is not.

#include <aoflagger.h>
#include <unistd.h>

#include <cstdio>
#include <thread>

#include "benchmarks/flagger.hpp"
#include "device/discovery.hpp"
#include "os/clock.hpp"
#include "os/files.hpp"

namespace wattmark::gpu {
namespace {

constexpr int kClean = -3;

class Reference : aoflagger::StatusListener {
 public:
  Reference(const Spectra& spectra, float scale)
      : spectra_(spectra),
        image_(flagger_.MakeImageSet(spectra.times, spectra.channels, 1, 0.0F)),
        everything_(flagger_.MakeFlagMask(spectra.times, spectra.channels, true)) {
    const Path script = std::filesystem::temp_directory_path() / strf("wattmark-{}.lua", getpid());
    replace_file(script,
                 strf("function execute(d)\n  aoflagger.sumthreshold(d, {0}, {0}, true, true)\n"
                      "  aoflagger.scale_invariant_rank_operator(d, 0.25, 0.25)\nend\n",
                      static_cast<double>(scale)));
    flagger_.SetStatusListener(this);
    strategy_ = flagger_.LoadStrategyFile(script);
    std::filesystem::remove(script);
    for (size_t channel = 0; channel < spectra.channels; ++channel) {
      std::copy_n(&spectra.samples[channel * spectra.times], spectra.times,
                  image_.ImageBuffer(0) + channel * image_.HorizontalStride());
    }
  }

  aoflagger::FlagMask run() { return strategy_.Run(image_, everything_); }

  size_t differences_from(const std::vector<uint8_t>& ours) {
    const aoflagger::FlagMask theirs = run();
    size_t count = 0;
    for (size_t i = 0; i < ours.size(); ++i)
      count +=
          theirs.Buffer()[i / spectra_.times * theirs.HorizontalStride() + i % spectra_.times] !=
                  (ours[i] != 0)
              ? 1
              : 0;
    return count;
  }

 private:
  void OnException(std::exception& error) override { throw Error("{}", error.what()); }

  const Spectra& spectra_;
  aoflagger::AOFlagger flagger_;
  aoflagger::Strategy strategy_;
  aoflagger::ImageSet image_;
  aoflagger::FlagMask everything_;
};

void compare(unsigned channels, unsigned times) {
  const std::vector patterns{make_spectra(channels, times, 1), make_spectra(channels, times, 2),
                             make_spectra(channels, times, 3)};
  const float scale = noise_scale(patterns[0].samples);
  const Devices devices = find_cpu("opencl").devices;
  Named<std::vector<std::vector<uint8_t>>> masks{
      {"flagged", {3, std::vector<uint8_t>(patterns[0].samples.size())}}, {"host", {}}};
  for (const Spectra& pattern : patterns)
    masks[1].second.push_back(flag_on_host(pattern, scale, kClean));
  for (const bool has_gpu_shape : {false, true}) {
    Flagger flagger(*devices[0], {.has_gpu_shape = has_gpu_shape}, patterns, 3, scale, kClean);
    flagger.queue();
    masks.emplace_back(has_gpu_shape ? "gpu_shape" : "cpu_shape", flagger.masks());
  }
  std::vector<std::string> entries;
  for (const auto& [name, own] : masks) {
    size_t count = 0;
    for (size_t i = 0; i < patterns.size(); ++i)
      count += Reference(patterns[i], scale).differences_from(own[i]);
    entries.push_back(strf("\"{}\": {}", name, count));
  }
  std::printf("{%s}\n", join(entries, ", ").c_str());
}

void time_it(size_t threads) {
  constexpr int kRuns = 40;
  const Spectra spectra = make_spectra(256, 4001, 1);
  std::vector<std::unique_ptr<Reference>> references;
  while (references.size() < threads)
    references.emplace_back(std::make_unique<Reference>(spectra, noise_scale(spectra.samples)))
        ->run();
  const Seconds began = boot_time();
  {
    std::vector<std::jthread> workers;
    workers.reserve(threads);
    for (const auto& reference : references) {
      workers.emplace_back([&reference] {
        for (int i = 0; i < kRuns; ++i) reference->run();
      });
    }
  }
  std::printf("%.0f\n", static_cast<double>(threads * kRuns * spectra.samples.size()) /
                            (boot_time() - began).value);
}

}  // namespace
}  // namespace wattmark::gpu

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  words.at(0) == "time" ? wattmark::gpu::time_it(std::stoul(words.at(1)))
                        : wattmark::gpu::compare(std::stoi(words.at(1)), std::stoi(words.at(2)));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
