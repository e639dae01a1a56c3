#include "support/made_up_sets.hpp"

#include <random>

#include "model/strf.hpp"

namespace wattmark::test {

void store_nightly_runs(const std::filesystem::path& set, int count,
                        const std::function<void(int, StoredRun&)>& change) {
  std::mt19937 random(5);
  std::normal_distribution<double> noise(60, 0.6);
  for (int i = 0; i < count; ++i) {
    StoredRun run{.start = 86400.0 * i, .trials = {{noise(random)}}};
    change(i, run);
    store_run(set / strf("run-{}", i), run);
  }
}

void store_batch_sizes(const std::filesystem::path& set, int count) {
  for (int i = 0; i < count; ++i) {
    const double size = (i + 1.0) / count;
    const double seconds = 20 + 6 / (size + 0.1) + (i % 3 == 1 ? 1.5 : 0);
    store_run(set / strf("20240601-{:06}-training", i),
              {.name = "training",
               .start = 1000.0 * i,
               .gpus = {{150 + 350 * size * size}},
               .trials = {{seconds * 0.998}, {seconds}, {seconds * 1.002}},
               .provenance = strf(R"("tags": {{"batch": "{}"}})", 16 * (i + 1))});
  }
}

void store_project(const std::filesystem::path& set) {
  constexpr double kMonth = 31 * 86400;
  const auto by = [](const char* user, const char* model) {
    return strf(
        R"("user": "{}", "tags": {{"model": "{}"}}, "git": {{"commit": "{}", "dirty": false}},
                   "slurm": {{"job": "1", "account": "lab"}})",
        user, model, model[0] == 'r' ? "abc123" : "def456");
  };
  const char* const france =
      R"x({"source": "country:FR", "place": "France", "basis": "yearly average (Ember)", "intensity": 50,
          "pue": 1.5, "is_average": true, "emissions": "lifecycle"})x";
  store_run(set / "a", {.start = 0, .trials = {{900}}, .provenance = by("ada", "resnet")});
  // It runs beside the first for 450 s, on the same GPU and CPU.
  store_run(set / "b", {.start = 450, .trials = {{900}}, .provenance = by("bob", "resnet")});
  store_run(set / "c", {.start = kMonth, .trials = {{450, 0, 1}}, .provenance = by("ada", "vit")});
  store_run(set / "d", {.name = "evaluate",
                        .host = "node2",
                        .start = kMonth,
                        .gpus = {{100}, {100}},
                        .cpu_watts = 0,
                        .trials = {{300, 0, 0, true}, {300}, {300}},
                        .carbon_source = france,
                        .provenance = by("bob", "vit"),
                        .gpu_model = "Tesla T4"});
  store_run(set / "e", {.name = "evaluate",
                        .start = 3 * kMonth,
                        .gpus = {},
                        .trials = {{360}},
                        .provenance = by("ada", "vit")});
}

}  // namespace wattmark::test
