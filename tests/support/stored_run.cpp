#include "support/stored_run.hpp"

#include <algorithm>
#include <fstream>
#include <set>

#include "model/strf.hpp"

namespace wattmark::test {
namespace {

std::string header_of(const StoredRun& run) {
  constexpr double kFirstOfJune2024 = 1717200000;
  const auto warmups = std::count_if(run.trials.begin(), run.trials.end(),
                                     [](const StoredTrial& trial) { return trial.is_warmup; });
  const std::string plan =
      strf(R"({{"name": "{0}", "command": ["./{0}"], "interval": 1, "repeat": {1}, "warmup": {2},
               "carbon_source": {3}{4}{5}}})",
           run.name, std::ssize(run.trials) - warmups, warmups, run.carbon_source,
           run.plan.empty() ? "" : ", ", run.plan);
  const std::string host = strf(
      R"({{"name": "{0}", "boot_id": "boot of {0}", "cpu_model": "Example CPU", "cpu_count": 32,
               "memory": 274877906944, "kernel": "6.1.0", "architecture": "x86_64"}})",
      run.host);
  return strf(R"({{"format": 1, "version": "0.2.0", "plan": {}, "host": {}, "unix_anchor": {},
                   "boot_anchor": {}{}{}}})",
              plan, host, kFirstOfJune2024 + run.start, 1000 + run.start,
              run.provenance.empty() ? "" : ", ", run.provenance);
}

std::string as_lines(std::vector<StoredEvent> events) {
  std::stable_sort(events.begin(), events.end(),
                   [](const StoredEvent& a, const StoredEvent& b) { return a.time < b.time; });
  std::string lines;
  for (const StoredEvent& event : events)
    lines += strf("{{\"time\": {}, {}}}\n", event.time, event.members);
  return lines;
}

std::string outcome_members(int exit_code) {
  return strf(R"("status": "{}", "exit_code": {})", exit_code == 0 ? "ok" : "failed", exit_code);
}

std::string events_of(const StoredRun& run) {
  std::vector<StoredEvent> events;
  double time = 0;
  int exit_code = 0;
  for (const StoredTrial& trial : run.trials) {
    events.push_back({time, strf(R"("event": "trial_started", "warmup": {})", trial.is_warmup)});
    if (!run.has_ended && &trial == &run.trials.back()) break;
    time += trial.seconds;
    exit_code = std::max(exit_code, trial.exit_code);
    events.push_back({time, strf(R"("event": "trial_ended", {}, "cpu_time": {}, "max_rss": {})",
                                 outcome_members(trial.exit_code), 2 * trial.seconds, 1 << 30)});
    if (trial.rate == 0) continue;
    events.push_back({time, strf(R"("event": "reported", "name": "events_per_second", )"
                                 R"("unit": "1/s", "better": "higher", "value": {})",
                                 trial.rate)});
  }
  events.insert(events.end(), run.events.begin(), run.events.end());
  if (run.has_ended)
    events.push_back(
        {time, R"("event": "run_ended", "monitor_cpu_time": 0.05, )" + outcome_members(exit_code)});
  return as_lines(events);
}

std::string gpu_events_of(const StoredRun& run) {
  if (run.gpus.empty())
    return as_lines({{0, R"("event": "gpus_found", "gpus": [], "reason": "no GPU was found")"}});
  std::vector<StoredEvent> events = run.gpu_events;
  std::string cards;
  for (size_t index = 0; index < run.gpus.size(); ++index) {
    cards += strf(R"({0}{{"index": {1}, "uuid": "GPU-{2}-{1}", "name": "{3}", )"
                  R"("vendor": "NVIDIA", "memory": 85899345920, "power_limit": 700, )"
                  R"("default_power_limit": 700, "slowdown_temperature": 89}})",
                  index == 0 ? "" : ", ", index, run.host, run.gpu_model);
    if (const double lost_at = run.gpus[index].lost_at; lost_at != StoredGpu::kNever)
      events.push_back({lost_at, strf(R"("event": "gpu_lost", "gpu": {})", index)});
  }
  events.push_back(
      {0, strf(R"("event": "gpus_found", "gpus": [{}], "driver": "{}")", cards, run.driver)});
  return as_lines(events);
}

std::string cpu_events_of(const StoredRun& run) {
  const std::string zones = run.cpu_watts > 0
                                ? R"([{"name": "package-0", "kind": "package", "range": 1e9}])"
                                : R"([], "reason": "this machine shows no RAPL sensor")";
  return as_lines({{0, R"("event": "zones_found", "zones": )" + zones}});
}

/// Every second, and at the end of each trial.
std::set<double> reading_times(const StoredRun& run) {
  std::set<double> times;
  double end = 0;
  for (const StoredTrial& trial : run.trials) {
    end += trial.seconds;
    times.insert(end);
  }
  for (int second = 0; second < end; ++second) times.insert(second);
  return times;
}

// The counters run on the host's clock, so runs that overlap agree on them.
std::string gpu_samples_of(const StoredRun& run) {
  constexpr int kSoftwareThermalSlowdown = 0x20;
  std::string rows =
      "time_s,device,energy_j,power_w,utilization_pct,memory_used_b,clock_hz,temperature_c,"
      "clock_events,heat_slowed_s,tensor_activity_pct,fp32_activity_pct\n";
  for (const double time : reading_times(run)) {
    for (size_t index = 0; index < run.gpus.size(); ++index) {
      const StoredGpu& gpu = run.gpus[index];
      if (time > gpu.lost_at) continue;
      const bool is_hot = time > gpu.hot_from;
      rows += strf("{},{},{},{},90,10737418240,{},{},{},{},62,11\n", time, index,
                   gpu.has_counter ? strf("{}", gpu.watts * (1000 + run.start + time)) : "",
                   gpu.watts, is_hot ? 1.2e9 : 1.98e9, is_hot ? 88 : 55,
                   is_hot ? kSoftwareThermalSlowdown : 0, is_hot ? time - gpu.hot_from : 0);
    }
  }
  return rows;
}

std::string cpu_samples_of(const StoredRun& run) {
  std::string rows = "time_s,device,energy_j,host_busy_s\n";
  for (const double time : reading_times(run)) {
    const double since_boot = 1000 + run.start + time;
    if (run.cpu_watts > 0) rows += strf("{},0,{},\n", time, run.cpu_watts * since_boot);
    rows += strf("{},-1,,{}\n", time, 2 * since_boot);
  }
  return rows;
}

}  // namespace

void store_run(const std::filesystem::path& folder, const StoredRun& run) {
  std::filesystem::create_directories(folder);
  std::ofstream(folder / "run.json") << header_of(run);
  std::ofstream(folder / "events.jsonl") << events_of(run);
  std::ofstream(folder / "gpu-events.jsonl") << gpu_events_of(run);
  std::ofstream(folder / "cpu-events.jsonl") << cpu_events_of(run);
  std::ofstream(folder / "samples.csv") << gpu_samples_of(run);
  std::ofstream(folder / "cpu-samples.csv") << cpu_samples_of(run);
}

}  // namespace wattmark::test
