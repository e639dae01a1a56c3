// Facts about a machine that do not change during a run.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "model/units.hpp"

namespace wattmark {

/// A text that could not be found out is empty.
struct Host {
  std::string name;
  std::string cpu_model;
  std::optional<int> cpu_count;
  std::optional<int> usable_cpu_count;  ///< Those that the workload may run on.
  std::optional<Bytes> memory;
  std::string governor;
  std::string kernel;
  std::string architecture;
  std::string virtualization;
  std::string driver;   ///< The GPU driver's version.
  std::string boot_id;  ///< Runs that share it share a clock and counters.
};

/// What a GPU's power sensor covers.
enum class PowerScope {
  gpu,
  module,  ///< Grace Hopper: the GPU, the CPU and their memory.
  apu,     ///< The CPU package, which holds the GPU.
};

struct GpuFacts {
  int index = 0;
  std::string uuid;
  std::string name;
  std::string vendor;
  std::string pci_address;
  std::string serial;
  std::string firmware;  ///< The version of its video BIOS.
  std::string compute_capability;
  std::optional<int> cores;
  std::optional<Bytes> memory;
  PowerScope power_scope = PowerScope::gpu;
  /// Names a power sensor that covers several GPUs, such as both dies of an MI250. Each of them
  /// reads the whole of it, and a run counts it once.
  std::string sensor;
  std::optional<int> sensor_gpus;  ///< How many GPUs that sensor covers, measured or not.
  std::optional<Watts> power_limit;
  std::optional<Watts> default_power_limit;
  std::optional<Hertz> max_clock;
  std::optional<Hertz> max_memory_clock;
  std::optional<Hertz> set_clock;  ///< An application clock that differs from the default.
  std::optional<Hertz> set_memory_clock;
  bool clocks_set_by_hand = false;
  bool set_clocks_unknown = false;       ///< The driver no longer reports application clocks.
  std::optional<bool> persistence_mode;  ///< Only `doctor` reads it.
  std::optional<Celsius> max_temperature;
  std::optional<Celsius> slowdown_temperature;
  std::optional<Celsius> shutdown_temperature;
  std::optional<int> max_pcie_generation;
  std::optional<int> max_pcie_width;
  bool pcie_spot_checked = false;  ///< Traffic is known from short samples only.
  std::string virtualization;
  std::vector<std::string> slices;  ///< UUIDs of its MIG instances.
  std::string repairs;              ///< Of its memory: "pending" or "failed". Only for `doctor`.
  bool shared = false;  ///< The workload has only a part of it, or of what its sensor covers.
  /// Whether Fabric Manager has taken it into an NVSwitch fabric. Only `doctor` reads it, and only
  /// Hopper and later cards on such a fabric say.
  std::optional<bool> has_joined_fabric;
  /// The numbers by which ROCm knows an AMD card: one for each partition, or none.
  std::vector<int> rocm_indices;
  std::vector<std::string> rocm_uuids;  ///< Of the same devices, in the same order.
  /// Uncorrected ECC errors from the loading of the driver until the run first read them.
  std::optional<int> earlier_ecc_errors;
  /// What the driver asks for after a fault: "reset", "reboot", "drain" or "drain and reset".
  std::string recovery_action;

  bool is_sliced() const { return shared && (!sensor_gpus || !slices.empty()); }
};

/// As sysfs has it. NVML gives "00000000:9B:00.0" for "0000:9b:00.0".
std::string plain_pci_address(std::string_view address);

/// Of those cards that have one.
std::vector<std::string> pci_addresses_of(const std::vector<GpuFacts>& gpus);

inline constexpr std::array kPrecisionNames{"fp64", "fp32", "tf32", "fp16", "bf16", "fp8", "int8"};

}  // namespace wattmark
