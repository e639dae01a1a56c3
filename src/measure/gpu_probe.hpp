#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "measure/power_polling.hpp"
#include "measure/probe.hpp"
#include "measure/step_search.hpp"
#include "measure/strangers.hpp"
#include "sensors/gpu.hpp"

namespace wattmark {

class GpuProbe : public Probe {
 public:
  /// Finds the GPUs to measure, or those that an earlier sampler of this run found.
  /// Throws if the plan names one that is not there.
  GpuProbe(const ProbeContext& context, const SamplerState& state);

  bool has_devices() const override { return !cards_.empty(); }
  Seconds period() const override;
  void record(Occasion occasion) override;
  Seconds next_poll() const override;
  void poll() override;

 private:
  struct Card {
    Gpu* gpu;
    PowerPolling polling;
    std::optional<StepSearch> search;
    bool has_start_step = false;
    bool is_lost = false;
  };

  void choose(const std::optional<GpusFound>& earlier);
  void read(Card& card, Occasion occasion, bool slow_too, bool checks_traffic);
  void search_for_steps();
  void report_if_slow(Seconds began);
  bool is_searching() const;

  const ProbeContext& context_;
  std::vector<std::unique_ptr<GpuDriver>> drivers_;
  std::vector<Card> cards_;
  Strangers strangers_;
  Seconds trial_began_;
  Seconds slow_due_;
  Seconds traffic_due_;
  size_t traffic_turn_ = 0;
  Seconds power_due_;
  Seconds search_due_;
  bool has_reported_delay_ = false;
};

}  // namespace wattmark
