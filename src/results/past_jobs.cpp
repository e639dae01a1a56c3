#include "results/past_jobs.hpp"

#include "analysis/footprint.hpp"
#include "analysis/forecast.hpp"
#include "diagnose/summarise.hpp"
#include "model/error.hpp"
#include "results/liveness.hpp"
#include "store/carbon_json.hpp"
#include "store/journal_reader.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr double kFinestSteps = 4000;

std::optional<PastJob> job_from(const Summary& summary, const std::optional<ForeignRun>& run) {
  const Metric* energy = summary.results[metric::kEnergy];
  const Metric* time = summary.results[metric::kWallTime];
  if (energy == nullptr || time == nullptr || time->value <= 0) return std::nullopt;
  PastJob past{{summary.name}};
  if (!run) {
    past.job.profile = {{}, {Seconds(time->value), Joules(energy->value)}};
    return past;
  }
  RunAccumulator recorded(run->header);
  recorded.ledger.bins.use_about(summary.elapsed / kFinestSteps);
  run->replay(recorded);
  past.job.profile = profile_of(recorded);
  if (past.job.profile.empty()) return std::nullopt;
  if (energy->partial || summary.status != Status::ok) {
    past.warnings.push_back({code::kProfilePartial,
                             strf("{} did not finish well or lacks some of its energy, so the plan "
                                  "may understate the job.",
                                  summary.name),
                             "Plan from a whole run."});
  }
  return past;
}

void keep_source(const CarbonSource& source, PastJob& past) {
  if (source.source.empty()) return;
  past.source = source;
  if (source.varies) past.source->intensity.reset();
}

}  // namespace

Forecast forecast_from(const Path& path, const std::string& phase, int count) {
  const RunFolder run = newest_run(path);
  const Seconds length = load_run(run).elapsed;
  RunAccumulator recorded(read_header(run));
  recorded.ledger.bins.use_about(length / kFinestSteps);
  JournalReader(run).read_new(recorded);
  return forecast(recorded, summarise(recorded, is_alive(recorded)), phase, count);
}

PastJob job_from(const Forecast& forecast) {
  const Metric* energy = forecast.results[metric::kEnergy];
  const Metric* time = forecast.results[metric::kWallTime];
  if (energy == nullptr || time == nullptr || !(time->value > 0 && energy->value >= 0))
    throw Error("the forecast of {} has no energy or no time", forecast.name);
  const Progress whole{Seconds(time->value), Joules(energy->value)};
  PastJob past{.job = {forecast.name, {{}}}, .warnings = forecast.warnings};
  const Progress& start = forecast.start_up;
  if (start.time > Seconds(0) && start.time < whole.time && start.energy <= whole.energy)
    past.job.profile.push_back(start);
  past.job.profile.push_back(whole);
  keep_source(forecast.carbon, past);
  return past;
}

std::vector<PastJob> past_jobs_in(const std::string& path, const Sources& sources) {
  constexpr size_t kLargestForecast = size_t{1} << 20;
  if (std::filesystem::is_regular_file(path) &&
      contains(read_attribute(path).value_or(""), "\"forecast_of\""))
    return {job_from(forecast_from_json(read_file(path, kLargestForecast)))};
  const LoadedSide loaded = load_side(path, sources);
  std::vector<PastJob> jobs;
  for (size_t i = 0; i < loaded.side.runs.size(); ++i) {
    const Summary& run = loaded.side.runs[i];
    const bool has_samples = !loaded.journals.empty() && (!run.origin || run.origin->has_samples);
    std::optional<PastJob> past =
        job_from(run, has_samples ? std::optional(loaded.journals[i]()) : std::nullopt);
    if (!past) continue;
    keep_source(run.carbon, *past);
    jobs.push_back(std::move(*past));
  }
  if (jobs.empty()) throw Error("{} holds no run with an energy and a time", path);
  return jobs;
}

}  // namespace wattmark
