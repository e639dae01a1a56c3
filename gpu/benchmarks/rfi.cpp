#include "benchmarks/benchmarks.hpp"
#include "benchmarks/flagger.hpp"

namespace wattmark::gpu {
namespace {

constexpr unsigned kPatterns = 3;
/// AOFlagger's usual eta, 0.2.
constexpr int kClean = -4;

const Kind& rate_kind() {
  static const Kind kind{"samples_per_second", "1/s", Better::higher, Across::sum};
  return kind;
}

struct Problem {
  std::vector<Spectra> patterns;
  std::vector<std::vector<uint8_t>> right;
  float scale = 1;
};

class Flagging : public Task {
 public:
  Flagging(Device& device, const Options& options, const Problem& problem, unsigned images)
      : problem_(problem),
        flagger_(device, options, problem.patterns, images, problem.scale, kClean) {}

  void poison() override { flagger_.poison(); }
  void queue() override { flagger_.queue(); }

  void conclude(double per_second, Member& member) override {
    const std::vector<std::vector<uint8_t>> masks = flagger_.masks();
    std::array<double, 2> samples{};
    std::array<double, 2> flagged{};
    for (size_t pattern = 0; pattern < masks.size(); ++pattern) {
      if (masks[pattern] != problem_.right[pattern])
        throw Error("a wrong answer: the flags are not the host's");
      for (size_t i = 0; i < masks[pattern].size(); ++i) {
        const uint8_t is_injected = problem_.patterns[pattern].injected[i];
        samples.at(is_injected) += 1;
        flagged.at(is_injected) += masks[pattern][i];
      }
    }
    member.add(rate_kind(), per_second * flagger_.samples());
    member.add({"images", "", Better::neither, Across::sum}, flagger_.images());
    member.add({"interference_found", "%", Better::higher},
               flagged[1] / std::max(samples[1], 1.0) * 100);
    member.add({"clean_flagged", "%", Better::lower}, flagged[0] / std::max(samples[0], 1.0) * 100);
  }

 private:
  const Problem& problem_;
  Flagger flagger_;
};

}  // namespace

void run_rfi(const Options& options, Outcome& outcome) {
  // Rows whose length is a power of two would all fall in one set of a cache.
  const std::vector<unsigned> shape =
      options.images.empty() ? std::vector{256U, 4001U, 0U} : options.images;
  Problem problem;
  for (uint32_t seed = 1; seed <= kPatterns; ++seed)
    problem.patterns.push_back(make_spectra(shape[0], shape[1], seed));
  problem.scale = noise_scale(problem.patterns[0].samples);
  for (const Spectra& pattern : problem.patterns)
    problem.right.push_back(flag_on_host(pattern, problem.scale, kClean));
  measure(outcome.members, "flagging", rate_kind(), options.time, [&](Device& device) {
    // Three buffers of that size, and a quarter of the memory to spare.
    const size_t room = std::min(device.free_memory() / 4, device.facts.largest_buffer);
    const unsigned images =
        shape[2] != 0 ? shape[2] : images_for(device.facts, room, shape[0], shape[1]);
    return std::make_unique<Flagging>(device, options, problem, images);
  });
  outcome.headline = {rate_kind().name};
}

}  // namespace wattmark::gpu
