#include "sensors/gpu/nvidia_module.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "os/clock.hpp"

namespace wattmark {
namespace {

/// A whole number of the counter's steps.
constexpr Seconds kScopeTest{0.3};
/// Power readings trail the load by a second, so after a change the first tries tell nothing.
constexpr int kMostTries = 6;

struct ModuleReading {
  Seconds time;
  std::optional<Joules> counter;
  std::optional<Watts> module_power;
  std::optional<Watts> own_power;
};

ModuleReading read_module(NvidiaGpu& gpu) {
  return {boot_time(), gpu.energy(), gpu.module_power(), gpu.power()};
}

double mismatch(std::optional<Watts> one, std::optional<Watts> other) {
  if (!(one > Watts(0) && other > Watts(0))) return std::numeric_limits<double>::infinity();
  return std::abs(std::log(*one / *other));
}

enum class Follows { gpu, module, nothing, unclear };

Follows judge(const ModuleReading& before, const ModuleReading& after) {
  if (!before.counter || !(after.counter > before.counter)) return Follows::nothing;
  const Watts rate = (*after.counter - *before.counter) / (after.time - before.time);
  const double from_module = mismatch(rate, after.module_power);
  const double from_own = mismatch(rate, after.own_power);
  if (mismatch(before.module_power, after.module_power) > 0.05 ||
      std::min(from_module, from_own) > 0.2) {
    return Follows::unclear;
  }
  return from_module < from_own ? Follows::module : Follows::gpu;
}

void set_scope(NvidiaGpu& gpu, Follows follows, const ModuleReading& reading) {
  const bool has_own_power = reading.own_power > Watts(0);
  if (follows == Follows::module || !has_own_power) gpu.facts.power_scope = PowerScope::module;
  // Power readings say what they cover, and this counter does not.
  if (follows == Follows::unclear || (follows == Follows::nothing && !has_own_power))
    gpu.ignore_counter();
}

void test_scopes(const std::vector<NvidiaGpu*>& on_modules) {
  auto undecided =
      transformed(on_modules, [](NvidiaGpu* gpu) { return std::optional(read_module(*gpu)); });
  for (int tries = 1; tries <= kMostTries; ++tries) {
    for (size_t i = 0; i < on_modules.size(); ++i) {
      std::optional<ModuleReading>& before = undecided[i];
      if (!before) continue;
      if (before->counter) sleep_for(std::max(before->time + kScopeTest - boot_time(), Seconds(0)));
      const ModuleReading after = read_module(*on_modules[i]);
      const Follows follows = judge(*before, after);
      before = after;
      if (follows == Follows::unclear && tries < kMostTries) continue;
      set_scope(*on_modules[i], follows, after);
      before.reset();
    }
  }
}

/// The GPUs of one module have one serial number.
void find_shared_modules(const std::vector<NvidiaGpu*>& all) {
  const std::vector<std::string> serials = transformed(all, &NvidiaGpu::serial_number);
  for (size_t i = 0; i < all.size(); ++i) {
    GpuFacts& facts = all[i]->facts;
    if (facts.power_scope != PowerScope::module || serials[i].empty()) continue;
    // A job may be unable to open the module's other GPU.
    const bool has_twin = facts.name.find("GB200") != std::string::npos ||
                          facts.name.find("GB300") != std::string::npos;
    const auto seen = static_cast<int>(std::ranges::count(serials, serials[i]));
    if (seen < 2 && !has_twin) continue;
    facts.sensor = "module-" + serials[i];
    facts.sensor_gpus = std::max(seen, 2);
  }
}

}  // namespace

void choose_power_scopes(const std::vector<NvidiaGpu*>& chosen,
                         const std::vector<NvidiaGpu*>& all) {
  std::vector<NvidiaGpu*> on_modules;
  // Cards of one model are all on modules, or none is.
  std::vector<std::string> plain_models;
  for (NvidiaGpu* gpu : chosen) {
    if (is_in(gpu->facts.name, plain_models)) continue;
    if (gpu->module_power()) {
      on_modules.push_back(gpu);
    } else if (!gpu->has_reported_loss) {
      plain_models.push_back(gpu->facts.name);
    }
  }
  test_scopes(on_modules);
  if (!on_modules.empty()) find_shared_modules(all);
}

}  // namespace wattmark
