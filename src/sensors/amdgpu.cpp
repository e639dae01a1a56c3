#include "sensors/amdgpu.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/strf.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

std::string text_in(const Path& file) {
  return read_attribute(file).value_or("");
}

template <class Result = double>
std::optional<Result> number_in(const Path& file, double scale = 1) {
  const std::optional<double> number = parse_number(text_in(file));
  if (!number || std::abs(*number) > 1e15) return std::nullopt;
  return static_cast<Result>(*number * scale);
}

/// From a text such as "16.0 GT/s PCIe".
std::optional<int> generation_in(const Path& file) {
  const std::string text = text_in(file);
  const std::optional<double> rate = parse_number(text.substr(0, text.find(' ')));
  constexpr std::array kRates{2.5, 5.0, 8.0, 16.0, 32.0, 64.0};
  const auto* known = std::find(kRates.begin(), kRates.end(), rate);
  if (known == kRates.end()) return std::nullopt;
  return static_cast<int>(known - kRates.begin()) + 1;
}

/// The levels of a pp_dpm file, whose lines are like "2: 1750Mhz *" and in no sure order.
struct Levels {
  std::optional<Hertz> highest;
  std::optional<Hertz> active;

  explicit Levels(const Path& file) {
    const std::string text = text_in(file);
    for (const std::string_view line : split(text, '\n')) {
      const auto megahertz = parse_number(split_unit(line.substr(line.find(':') + 1)).number);
      if (!megahertz) continue;
      highest = std::max(highest, std::optional(Hertz(*megahertz * 1e6)));
      if (line.ends_with('*')) active = Hertz(*megahertz * 1e6);
    }
  }
};

std::string uevent_value(const Path& device, std::string_view key) {
  const std::string text = text_in(device / "uevent");
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with(key) && line.substr(key.size()).starts_with('=')) {
      return std::string(line.substr(key.size() + 1));
    }
  }
  return "";
}

class AmdGpu : public Gpu {
 public:
  explicit AmdGpu(Path device) : device_(std::move(device)) {
    const std::vector<std::string> monitors = names_in(device_ / "hwmon");
    hwmon_ = device_ / "hwmon" / (monitors.empty() ? "" : monitors[0]);
    facts.vendor = "AMD";
    facts.pci_address = uevent_value(device_, "PCI_SLOT_NAME");
    const std::string unique_id = text_in(device_ / "unique_id");
    const std::string place =
        facts.pci_address.empty() ? device_.parent_path().filename().string() : facts.pci_address;
    facts.uuid = unique_id.empty() ? "AMD-" + place : "GPU-" + unique_id;
    facts.name = text_in(device_ / "product_name");
    if (facts.name.empty()) facts.name = trim("AMD GPU " + uevent_value(device_, "PCI_ID"));
  }

  void prepare() {
    facts.memory = number_in<Bytes>(device_ / "mem_info_vram_total");
    facts.power_limit = number_in<Watts>(hwmon_ / "power1_cap", 1e-6);
    if (facts.power_limit == Watts(0)) facts.power_limit.reset();
    facts.default_power_limit = number_in<Watts>(hwmon_ / "power1_cap_default", 1e-6);
    facts.max_clock = Levels(device_ / "pp_dpm_sclk").highest;
    facts.max_memory_clock = Levels(device_ / "pp_dpm_mclk").highest;
    facts.max_pcie_generation = generation_in(device_ / "max_link_speed");
    facts.max_pcie_width = number_in<int>(device_ / "max_link_width");
    const std::string level = text_in(device_ / "power_dpm_force_performance_level");
    facts.clocks_set_by_hand = !level.empty() && level != "auto";
    // The kernel gives an APU neither a memory clock sensor nor, with few exceptions, a power cap.
    const bool is_apu = is_present(hwmon_ / "freq1_input") && !is_present(hwmon_ / "freq2_input");
    if (is_apu && !facts.power_limit) facts.power_scope = PowerScope::apu;

    // A mean misses nothing between two readings, so it is preferred to the momentary value.
    power_ = hwmon_ / (number_in(hwmon_ / "power1_average") ? "power1_average" : "power1_input");
    offer(Channel::utilization, device_ / "gpu_busy_percent", 1);
    offer(Channel::memory_utilization, device_ / "mem_busy_percent", 1);
    offer(Channel::memory_used, device_ / "mem_info_vram_used", 1);
    offer(Channel::clock, hwmon_ / "freq1_input", 1);
    offer(Channel::memory_clock, hwmon_ / "freq2_input", 1);
    for (int number = 1; number <= 3; ++number) offer_temperature(strf("temp{}_", number));
  }

  std::optional<Watts> power() override { return number_in<Watts>(power_, 1e-6); }

  void read(Reading& reading) override {
    reading.set(Channel::power, power());
    for (const Source& source : sources_)
      reading.set(source.channel, number_in(source.file, source.scale));
    if (!reading.has(Channel::clock))
      reading.set(Channel::clock, Levels(device_ / "pp_dpm_sclk").active);
    if (!reading.has(Channel::memory_clock)) {
      reading.set(Channel::memory_clock, Levels(device_ / "pp_dpm_mclk").active);
    }
  }

  void read_slow(Reading& reading) override {
    if (facts.power_limit)
      reading.set(Channel::power_limit, number_in(hwmon_ / "power1_cap", 1e-6));
    reading.set(Channel::fan_rpm, number_in(hwmon_ / "fan1_input"));
    reading.set(Channel::fan, number_in(hwmon_ / "pwm1", 100.0 / 255));
    reading.set(Channel::pcie_generation, generation_in(device_ / "current_link_speed"));
    reading.set(Channel::pcie_width, number_in(device_ / "current_link_width"));
  }

  // A sleeping card also fails its reads, but keeps its files.
  bool is_lost() override { return !is_present(device_ / "vendor"); }

 private:
  struct Source {
    Channel channel;
    Path file;
    double scale;
  };

  void offer(Channel channel, const Path& file, double scale) {
    if (is_present(file)) sources_.push_back({channel, file, scale});
  }

  void offer_temperature(const std::string& prefix) {
    const std::string label = text_in(hwmon_ / (prefix + "label"));
    const Path input = hwmon_ / (prefix + "input");
    if (label == "junction") offer(Channel::hotspot, input, 1e-3);
    if (label == "mem") offer(Channel::memory_temperature, input, 1e-3);
    if (label != "edge" && !(label.empty() && prefix == "temp1_")) return;
    offer(Channel::temperature, input, 1e-3);
    facts.slowdown_temperature = number_in<Celsius>(hwmon_ / (prefix + "crit"), 1e-3);
    facts.shutdown_temperature = number_in<Celsius>(hwmon_ / (prefix + "emergency"), 1e-3);
  }

  Path device_;
  Path hwmon_;
  Path power_;
  std::vector<Source> sources_;
};

class AmdDriver : public GpuDriver {
 public:
  AmdDriver(const Path& sysfs, int first_index) {
    const Path drm = sysfs / "class/drm";
    for (const std::string& name : names_in(drm)) {
      // Connectors, such as card0-DP-1, are listed beside the cards.
      if (!name.starts_with("card") || !parse_count(name.substr(4))) continue;
      if (text_in(drm / name / "device/vendor") != "0x1002") continue;
      gpus.push_back(std::make_unique<AmdGpu>(drm / name / "device"));
    }
    std::stable_sort(gpus.begin(), gpus.end(), [](const auto& a, const auto& b) {
      return a->facts.pci_address < b->facts.pci_address;
    });
    for (const auto& gpu : gpus) gpu->facts.index = first_index++;
    if (!gpus.empty()) version = trim("amdgpu " + text_in(sysfs / "module/amdgpu/version"));
  }

  void watch(const std::vector<Gpu*>& chosen, Seconds /*interval*/) override {
    for (Gpu* gpu : chosen) {
      static_cast<AmdGpu*>(gpu)->prepare();
      unexplained_.push_back(gpu->facts.index);
    }
  }

  std::vector<Event> news(Seconds now) override {
    if (unexplained_.empty()) return {};
    Unavailable unavailable{.gpus = std::exchange(unexplained_, {}),
                            .reason = "amdgpu's text files in sysfs do not offer it"};
    for (const Channel channel : kActivityChannels)
      unavailable.channels.emplace_back(name_of(channel));
    for (const Channel channel :
         {Channel::energy, Channel::clock_events, Channel::thermal_margin}) {
      unavailable.channels.emplace_back(name_of(channel));
    }
    return {{now, std::move(unavailable)}};
  }

 private:
  std::vector<int> unexplained_;
};

}  // namespace

std::unique_ptr<GpuDriver> open_amdgpu(const Path& sysfs, int first_index) {
  return std::make_unique<AmdDriver>(sysfs, first_index);
}

}  // namespace wattmark
