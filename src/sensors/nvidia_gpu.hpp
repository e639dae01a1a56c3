#pragma once

#include <string_view>

#include "sensors/gpu.hpp"
#include "sensors/nvml_api.hpp"

namespace wattmark {

/// The first of the three fields that count time slowed by heat and by the power brake. Their
/// numbers moved inside the 580 branch, and a wrong one reads an unrelated value.
std::optional<unsigned> thermal_time_field(std::string_view driver_version);

class NvidiaGpu : public Gpu {
 public:
  /// Reads the card's identity.
  NvidiaGpu(const nvml::Api& api, nvml::Device device, int index);

  /// Reads the rest of its facts, and finds out which readings it offers.
  void prepare(std::string_view driver_version);

  std::optional<Joules> energy() override;
  std::optional<Watts> power() override;
  void read(Reading& reading) override;
  void read_slow(Reading& reading) override;
  void check_traffic(Reading& reading) override;
  std::vector<int> processes() override;
  void check_health() override;
  bool is_lost() override;

  nvml::Device device() const { return device_; }
  bool has_gpm() const { return gpm_[0] != nullptr; }

  /// Values from DCGM that go into the next reading.
  Reading activity;

 private:
  struct Field {
    unsigned id;
    unsigned scope;
    Channel channel;
    double scale;
  };

  template <class Call>
  bool attempt(Channel channel, Call call);
  std::optional<double> read_field(unsigned id, unsigned scope = 0);
  void choose_fields(std::string_view driver_version);
  void start_gpm();
  void read_fields(Reading& reading);
  void read_throttling(Reading& reading);
  void read_gpm(Reading& reading);

  const nvml::Api& api_;
  nvml::Device device_;
  uint64_t unsupported_ = 0;  ///< Channels that are no longer asked for.
  std::vector<Field> fields_;
  std::optional<Field> power_field_;
  Reading traffic_counts_;
  std::array<nvml::GpmSample, 2> gpm_{};
  std::optional<Seconds> gpm_sampled_;
  int unknown_failures_ = 0;
};

/// The facts that need no state. In nvidia_facts.cpp.
void read_nvidia_identity(const nvml::Api& api, nvml::Device device, GpuFacts& facts);
void read_nvidia_limits(const nvml::Api& api, nvml::Device device, GpuFacts& facts);
void read_nvidia_health(const nvml::Api& api, nvml::Device device, GpuFacts& facts);

}  // namespace wattmark
