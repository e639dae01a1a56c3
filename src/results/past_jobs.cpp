#include "results/past_jobs.hpp"

#include "analysis/footprint.hpp"
#include "model/error.hpp"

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

}  // namespace

std::vector<PastJob> past_jobs_in(const std::string& path, const Sources& sources) {
  const LoadedSide loaded = load_side(path, sources);
  std::vector<PastJob> jobs;
  for (size_t i = 0; i < loaded.side.runs.size(); ++i) {
    const Summary& run = loaded.side.runs[i];
    const bool has_samples = !loaded.journals.empty() && (!run.origin || run.origin->has_samples);
    std::optional<PastJob> past =
        job_from(run, has_samples ? std::optional(loaded.journals[i]()) : std::nullopt);
    if (!past) continue;
    if (!run.carbon.source.empty()) past->source = run.carbon;
    if (past->source && past->source->varies) past->source->intensity.reset();
    jobs.push_back(std::move(*past));
  }
  if (jobs.empty()) throw Error("{} holds no run with an energy and a time", path);
  return jobs;
}

}  // namespace wattmark
