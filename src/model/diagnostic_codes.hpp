// The code of every warning and note. A test holds docs/warnings.md, which explains each, to this
// table.
#pragma once

#include <array>
#include <string_view>

namespace wattmark {

/// A result has notes and warnings. A check of a machine is fine, gives advice or finds a problem.
enum class Severity { fine, note, advice, warning, problem };
inline constexpr std::array kSeverityNames{"fine", "note", "advice", "warning", "problem"};

struct DiagnosticKind {
  std::string_view code;
  Severity severity = Severity::warning;
};

#define WATTMARK_DECLARE_CODE(constant, code, severity) \
  inline constexpr DiagnosticKind constant{code, Severity::severity};
#define WATTMARK_LIST_CODE(constant, ...) constant,

// clang-format off
#define WATTMARK_CODES(X) \
  X(kGpuLost, "gpu_lost", warning) \
  X(kGpuFault, "gpu_fault", warning) \
  X(kGpuThrottled, "gpu_throttled", warning) \
  X(kGpuPowerCapped, "gpu_power_capped", note) \
  X(kGpuEccCorrected, "gpu_ecc_corrected", note) \
  X(kGpuClocksSet, "gpu_clocks_set", note) \
  X(kGpuLimitLowered, "gpu_limit_lowered", note) \
  X(kGpuShared, "gpu_shared", warning) \
  X(kGpuUnmeasured, "gpu_unmeasured", warning) \
  X(kGpuOrder, "gpu_order", warning) \
  X(kGpuNotFound, "gpu_not_found", warning) \
  X(kGpuUnused, "gpu_unused", warning) \
  X(kGpuForbidden, "gpu_forbidden", note) \
  X(kGpuUnsupported, "gpu_unsupported", note) \
  X(kGpuOwnerUnknown, "gpu_owner_unknown", note) \
  X(kFabricFault, "fabric_fault", warning) \
  X(kFabricErrors, "fabric_errors", warning) \
  X(kFabricSaturated, "fabric_saturated", note) \
  X(kRdmaLoopback, "rdma_loopback", note) \
  X(kRdmaHostMemory, "rdma_host_memory", note) \
  X(kSensorHung, "sensor_hung", warning) \
  X(kSensorGap, "sensor_gap", warning) \
  X(kSensorImplausible, "sensor_implausible", warning) \
  X(kEnergyDisagrees, "energy_disagrees", warning) \
  X(kTooShort, "too_short", warning) \
  X(kOtherNodes, "other_nodes", warning) \
  X(kCpuShared, "cpu_shared", warning) \
  X(kNodeMeterUnusable, "node_meter_unusable", warning) \
  X(kNotCharged, "not_charged", warning) \
  X(kRankFailed, "rank_failed", warning) \
  X(kRanksApart, "ranks_apart", note) \
  X(kNodeShared, "node_shared", warning) \
  X(kPartOfJob, "part_of_job", warning) \
  X(kJobState, "job_state", note) \
  X(kCpuEstimated, "cpu_estimated", note) \
  X(kGpuIncludesCpu, "gpu_includes_cpu", note) \
  X(kGpuSensorShared, "gpu_sensor_shared", note) \
  X(kGpuGaugesSlowed, "gpu_gauges_slowed", note) \
  X(kDriverSlowStart, "driver_slow_start", note) \
  X(kNoisy, "noisy", warning) \
  X(kTrialsFailed, "trials_failed", warning) \
  X(kTrialsStopped, "trials_stopped", warning) \
  X(kMetricMissing, "metric_missing", warning) \
  X(kMetricNotFinite, "metric_not_finite", warning) \
  X(kMetricsUnreadable, "metrics_unreadable", warning) \
  X(kOutputLost, "output_lost", warning) \
  X(kOutputNotSaved, "output_not_saved", warning) \
  X(kMarksDropped, "marks_dropped", warning) \
  X(kSeriesIncomplete, "series_incomplete", warning) \
  X(kWorkUnitsDiffer, "work_units_differ", warning) \
  X(kForecastIncomplete, "forecast_incomplete", warning) \
  X(kUnfinished, "unfinished", warning) \
  X(kJournalFailed, "journal_failed", warning) \
  X(kJournalDamaged, "journal_damaged", warning) \
  X(kDiskStalled, "disk_stalled", note) \
  X(kFolderLost, "folder_lost", warning) \
  X(kRunUnreadable, "run_unreadable", warning) \
  X(kExportIncomplete, "export_incomplete", warning) \
  X(kBenchmarkFailed, "benchmark_failed", warning) \
  X(kSkipped, "skipped", warning) \
  X(kBufferedIo, "buffered_io", warning) \
  X(kQueueDepth, "queue_depth", warning) \
  X(kPartOfGroup, "part_of_group", warning) \
  X(kToolWarning, "tool_warning", warning) \
  X(kDirectUnknown, "direct_unknown", note) \
  X(kCpuLimited, "cpu_limited", warning) \
  X(kGpuLeftOut, "gpu_left_out", warning) \
  X(kNumaUnbound, "numa_unbound", warning) \
  X(kCacheMeasured, "cache_measured", warning) \
  X(kPortableKernel, "portable_kernel", note) \
  X(kCpuDevice, "cpu_device", note) \
  X(kRequestsFailed, "requests_failed", warning) \
  X(kLimitsMissed, "limits_missed", warning) \
  X(kQueueGrew, "queue_grew", warning) \
  X(kClientLimited, "client_limited", warning) \
  X(kPromptCache, "prompt_cache", warning) \
  X(kShortReplies, "short_replies", warning) \
  X(kNoSteadyPart, "no_steady_part", warning) \
  X(kServerElsewhere, "server_elsewhere", note) \
  X(kServerNotStarted, "server_not_started", note) \
  X(kContainerLeft, "container_left", warning) \
  X(kResultsMissing, "results_missing", warning) \
  X(kLinksDropped, "links_dropped", note) \
  X(kCarbonIncomplete, "carbon_incomplete", warning) \
  X(kCarbonDoubtful, "carbon_doubtful", warning) \
  X(kCarbonBasesDiffer, "carbon_bases_differ", warning) \
  X(kAssumptionsDiffer, "assumptions_differ", warning) \
  X(kProfilePartial, "profile_partial", warning) \
  X(kCarbonWorldAverage, "carbon_world_average", note) \
  X(kCarbonConstant, "carbon_constant", note) \
  X(kCarbonSource, "carbon_source", note) \
  X(kUnlikeHosts, "unlike_hosts", warning) \
  X(kUnlikeParameters, "unlike_parameters", warning) \
  X(kUnlikeEnergy, "unlike_energy", warning) \
  X(kCommandsPooled, "commands_pooled", warning) \
  X(kRunsFailed, "runs_failed", warning) \
  X(kUnmatched, "unmatched", note) \
  X(kPooled, "pooled", note) \
  X(kRunCopied, "run_copied", note) \
  X(kSingleRun, "single_run", note) \
  X(kOddTrials, "odd_trials", note) \
  X(kNotJudged, "not_judged", note) \
  X(kNothingAllowed, "nothing_allowed", note) \
  X(kCleanupFailed, "cleanup_failed", warning) \
  X(kPrepareFailed, "prepare_failed", warning) \
  X(kParameterUnused, "parameter_unused", warning) \
  X(kSweepUnfinished, "sweep_unfinished", warning) \
  X(kNotRanked, "not_ranked", warning) \
  X(kConditionsVaried, "conditions_varied", warning) \
  X(kCommitsUnordered, "commits_unordered", warning) \
  X(kRunsLeftOut, "runs_left_out", note) \
  X(kSeveralHosts, "several_hosts", note) \
  X(kKeyUnknown, "key_unknown", warning) \
  X(kReportedEnergy, "reported_energy", note) \
  X(kTooFew, "too_few", note) \
  X(kWideSpread, "wide_spread", note) \
  X(kWideGap, "wide_gap", note) \
  X(kGpuUuidShared, "gpu_uuid_shared", warning) \
  X(kNodeMissing, "node_missing", warning) \
  X(kLimitTooEasy, "limit_too_easy", warning) \
  X(kSlowerThanPeers, "slower_than_peers", note) \
  X(kTypicalOnly, "typical_only", note) \
  X(kGpuJobErrors, "gpu_job_errors", note) \
  X(kClockStepped, "clock_stepped", warning) \
  X(kPartUnreadable, "part_unreadable", warning) \
  X(kImportsOverlap, "imports_overlap", warning) \
  X(kDateUnclear, "date_unclear", warning) \
  X(kGpusUnclear, "gpus_unclear", warning) \
  X(kGpusInferred, "gpus_inferred", note) \
  X(kRowsSkipped, "rows_skipped", note) \
  X(kSampledEnergy, "sampled_energy", note)
// clang-format on

namespace code {
WATTMARK_CODES(WATTMARK_DECLARE_CODE)
inline constexpr std::array kAll{WATTMARK_CODES(WATTMARK_LIST_CODE)};
}  // namespace code

}  // namespace wattmark
