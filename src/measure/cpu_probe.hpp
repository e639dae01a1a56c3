#pragma once

#include "measure/probe.hpp"
#include "sensors/rapl.hpp"

namespace wattmark {

/// Reads RAPL and /proc. With no sensor at all, its rows still say how long a killed run lasted.
class CpuProbe : public Probe {
 public:
  CpuProbe(const ProbeContext& context, const SamplerState& state);

  bool has_devices() const override { return true; }
  Seconds period() const override;
  void record(Occasion occasion) override;

 private:
  const ProbeContext& context_;
  const SamplerState& state_;
  Rapl rapl_;
  std::vector<Path> thermometers_;
  Descriptor proc_stat_;
  Seconds proc_due_;
  std::optional<Seconds> beside_at_start_;  ///< CPU time of the service, or of the whole node.
};

}  // namespace wattmark
