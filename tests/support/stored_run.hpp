// Writes a run's folder as text, in the format of docs/format.md, with figures that a test chooses.
// Every device draws a steady power, so the expected energy is watts times seconds. No clock and
// none of the product's types take part.
#pragma once

#include <filesystem>
#include <limits>
#include <string>
#include <vector>

namespace wattmark::test {

/// All times are seconds since the run began.
struct StoredGpu {
  static constexpr double kNever = std::numeric_limits<double>::infinity();

  double watts = 300;
  bool has_counter = true;
  double hot_from = kNever;  ///< From then on it is at 88 C and slowed, rather than at 55 C.
  double lost_at = kNever;
};

struct StoredTrial {
  double seconds = 60;
  double rate = 0;  ///< Reported as `events_per_second`, unless it is 0.
  int exit_code = 0;
  bool is_warmup = false;
};

struct StoredEvent {
  double time = 0;
  std::string members;  ///< Of its JSON object, such as "event": "marked", "name": "load".
};

struct StoredRun {
  std::string name = "train";
  std::string host = "node1";
  double start = 0;  ///< Seconds after 2024-06-01 00:00 UTC.
  std::vector<StoredGpu> gpus{StoredGpu{}};
  double cpu_watts = 100;  ///< 0 for a machine without RAPL. The job keeps two CPUs busy.
  std::vector<StoredTrial> trials{StoredTrial{}};  ///< Each begins as the one before it ends.
  std::vector<StoredEvent> events;
  std::vector<StoredEvent> gpu_events;
  std::string carbon_source =
      R"({"source": "fixed:200", "basis": "given by the user", "intensity": 200, "pue": 1})";
  std::string plan;        ///< More members of the plan's JSON object.
  std::string provenance;  ///< Members such as "tags" and "git".
  std::string gpu_model = "NVIDIA H100 80GB HBM3";
  std::string driver = "590.48.01";
  bool has_ended = true;  ///< If not, the record stops where the last trial would have ended.
};

void store_run(const std::filesystem::path& folder, const StoredRun& run);

}  // namespace wattmark::test
