#include "analysis/brief.hpp"

namespace wattmark {

bool is_in_brief(std::string_view metric) {
  const MetricKind* kind = built_in_metric(metric);
  return kind == nullptr || kind->over_trials != OverTrials::mean ||
         kind->name == metric::kWallTime.name;
}

Summary brief_of(const Summary& whole, const std::vector<std::string>& also) {
  Summary run{.version = whole.version,
              .build = whole.build,
              .name = whole.name,
              .path = whole.path,
              .status = whole.status,
              .exit_code = whole.exit_code,
              .command = whole.command,
              .unix_start = whole.unix_start,
              .boot_start = whole.boot_start,
              .elapsed = whole.elapsed,
              .origin = whole.origin,
              .provenance = whole.provenance,
              .is_job_record = whole.is_job_record,
              .container = whole.container,
              .benchmark = whole.benchmark,
              .traits = whole.traits,
              .tool = whole.tool,
              .parameters = whole.parameters,
              .headline = whole.headline,
              .host = whole.host,
              .trials = whole.trials,
              .work = whole.work,
              .carbon = whole.carbon,
              .costing = whole.costing,
              .advice = whole.advice,
              .warnings = whole.warnings};
  for (const auto& each : whole.results.metrics) {
    if (!each.second.is_built_in || is_in_brief(each.first) || is_in(each.first, also))
      run.results.metrics.push_back(each);
  }
  for (const GpuSummary& gpu : whole.gpus) {
    GpuSummary& thin = run.gpus.emplace_back();
    thin.facts = {.index = gpu.facts.index,
                  .uuid = gpu.facts.uuid,
                  .name = gpu.facts.name,
                  .power_scope = gpu.facts.power_scope,
                  .sensor = gpu.facts.sensor,
                  .power_limit = gpu.facts.power_limit,
                  .set_clock = gpu.facts.set_clock,
                  .set_memory_clock = gpu.facts.set_memory_clock,
                  .clocks_set_by_hand = gpu.facts.clocks_set_by_hand};
    if (const Metric* energy = gpu.results[metric::kGpuEnergy]) {
      thin.results.metrics.emplace_back(metric::kGpuEnergy.name, *energy).second.values.clear();
    }
  }
  return run;
}

}  // namespace wattmark
