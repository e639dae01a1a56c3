// The GPUs that a sampler measures, with their drivers. It outlives a run, so that a suite or a
// gate starts the drivers once.
#pragma once

#include <memory>
#include <vector>

#include "sampling/probe.hpp"
#include "sensors/gpu/gpu.hpp"

namespace wattmark {

class GpuSet {
 public:
  /// Finds the GPUs to measure, or those that an earlier sampler of this run found.
  /// Throws if the plan names one that is not there.
  GpuSet(const ProbeContext& context, SamplerState& state);
  GpuSet(const GpuSet&) = delete;
  GpuSet& operator=(const GpuSet&) = delete;

  const std::vector<Gpu*>& gpus() const { return gpus_; }
  /// With the facts that are known by now.
  GpusFound found() const;
  /// Events that go into every run, such as why a card or a channel is missing.
  const std::vector<Event>& lasting_events() const { return lasting_; }

  void start_gauges(Seconds interval);
  /// What has come up since the last call.
  std::vector<Event> news(Seconds now);

  AfterCall after_call;
  bool is_described = false;

 private:
  void choose(const Plan& plan, const std::optional<GpusFound>& earlier);

  std::vector<std::unique_ptr<GpuDriver>> drivers_;
  std::vector<GpuDriver*> in_use_;
  std::vector<Gpu*> gpus_;
  GpusFound found_;
  std::vector<Event> lasting_;
};

}  // namespace wattmark
