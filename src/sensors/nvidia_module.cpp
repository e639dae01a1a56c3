#include "sensors/nvidia_module.hpp"

#include <algorithm>
#include <cmath>

#include "os/clock.hpp"

namespace wattmark {
namespace {

/// A whole number of the counter's steps.
constexpr Seconds kScopeTest{0.3};

struct ScopeTest {
  NvidiaGpu* gpu;
  Watts module_power;
  std::optional<Watts> own_power;
  Seconds began;
  std::optional<Joules> counter;
};

double mismatch(Watts one, Watts other) {
  return std::abs(std::log(one / other));
}

void finish(const ScopeTest& test) {
  if (test.counter) sleep_for(std::max(test.began + kScopeTest - boot_time(), Seconds(0)));
  const Seconds ended = boot_time();
  const std::optional<Joules> counter = test.gpu->energy();
  std::optional<Watts> rate;
  if (counter > test.counter && test.counter)
    rate = (*counter - *test.counter) / (ended - test.began);

  if (test.own_power > Watts(0)) {
    if (rate && mismatch(*rate, test.module_power) < mismatch(*rate, *test.own_power))
      test.gpu->facts.power_scope = PowerScope::module;
    return;
  }
  // The module's power is all that there is, so a counter is of use only if it follows that.
  test.gpu->facts.power_scope = PowerScope::module;
  if (!rate || mismatch(*rate, test.module_power) > 0.2) test.gpu->ignore_counter();
}

/// The GPUs of one module have one serial number.
void find_shared_modules(const std::vector<NvidiaGpu*>& all) {
  std::vector<std::string> serials;
  serials.reserve(all.size());
  for (const NvidiaGpu* gpu : all) serials.push_back(gpu->serial_number());
  for (size_t i = 0; i < all.size(); ++i) {
    GpuFacts& facts = all[i]->facts;
    if (facts.power_scope != PowerScope::module || serials[i].empty()) continue;
    // A job may be unable to open the module's other GPU.
    const bool has_twin = facts.name.find("GB200") != std::string::npos ||
                          facts.name.find("GB300") != std::string::npos;
    const auto seen = static_cast<int>(std::count(serials.begin(), serials.end(), serials[i]));
    if (seen < 2 && !has_twin) continue;
    facts.sensor = "module-" + serials[i];
    facts.sensor_gpus = std::max(seen, 2);
  }
}

}  // namespace

void choose_power_scopes(const std::vector<NvidiaGpu*>& chosen,
                         const std::vector<NvidiaGpu*>& all) {
  std::vector<ScopeTest> tests;
  // Cards of one model are all on modules, or none is.
  std::vector<std::string> plain_models;
  for (NvidiaGpu* gpu : chosen) {
    if (std::count(plain_models.begin(), plain_models.end(), gpu->facts.name) > 0) continue;
    if (const std::optional<Watts> module_power = gpu->module_power()) {
      tests.push_back({gpu, *module_power, gpu->power(), boot_time(), gpu->energy()});
    } else if (!gpu->has_reported_loss) {
      plain_models.push_back(gpu->facts.name);
    }
  }
  for (const ScopeTest& test : tests) finish(test);
  if (!tests.empty()) find_shared_modules(all);
}

}  // namespace wattmark
