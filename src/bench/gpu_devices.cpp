// Points wattmark-gpu at the measured GPUs, and skips it where it would find none to use.

#include <map>

#include "bench/step.hpp"
#include "formats/own_results.hpp"
#include "model/strf.hpp"
#include "os/filter.hpp"

namespace wattmark {
namespace {

/// Why the command finds no device, or "". It is cached, since starting a driver takes seconds.
std::string probe_devices(const std::vector<std::string>& command) {
  static std::map<std::vector<std::string>, std::string> cache;
  const auto [entry, is_new] = cache.try_emplace(command);
  if (is_new) {
    // The benchmark itself reports any other failure.
    const ProgramResult answer = run_program({.arguments = command}, Seconds(60));
    if (answer.exit_code == kNoDeviceStatus) entry->second = wattmark_gpu_error(answer.errors);
  }
  return entry->second;
}

class GpuDevicesStep : public Step {
 public:
  std::vector<std::string> parameters() const override { return {"device", "backend"}; }
  bool needs_gpu(const Values& values) const override { return values["device"] == "gpu"; }

  std::string plan(const std::string& tool, const Machine& machine, Values& values) override {
    gpus_ = machine.gpus;
    const std::vector<std::string> addresses = pci_addresses_of(machine.gpus);
    if (values["device"] == "gpu" && machine.gpus.empty())
      return "no GPU is visible. --set device=cpu runs the same kernels on the CPU";
    if (values["device"] == "gpu" && !addresses.empty())
      device_filter_ = {"--only=" + join(addresses, ",")};
    if (is_in_image) return "";
    Command probe{.arguments = {tool, "devices", "--device", values["device"], "--backend",
                                values["backend"]}};
    adjust(probe);
    return probe_devices(probe.arguments);
  }

  void adjust(Command& command) const override { append(command.arguments, device_filter_); }

  /// wattmark-gpu can name a missing card only by its PCI address, so add its index and UUID.
  void after_trial(const Path& /*files*/, ToolResult& result) override {
    for (const GpuFacts& gpu : gpus_) {
      const std::string by_address = strf("GPU {} ", gpu.pci_address);
      const size_t at = result.failure.find(by_address);
      if (at == std::string::npos) continue;
      result.failure.replace(at, by_address.size(),
                             strf("GPU {} ({}, {}) ", gpu.index, gpu.uuid, gpu.pci_address));
    }
  }

 private:
  std::vector<GpuFacts> gpus_;
  std::vector<std::string> device_filter_;
};

}  // namespace

std::unique_ptr<Step> make_gpu_devices_step() {
  return std::make_unique<GpuDevicesStep>();
}

}  // namespace wattmark
