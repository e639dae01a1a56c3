#include "measure/past_jobs.hpp"

#include <cmath>

#include "analysis/schedule.hpp"
#include "measure/results.hpp"
#include "model/error.hpp"
#include "store/journal_reader.hpp"

namespace wattmark {
namespace {

constexpr double kFinestSteps = 4000;

std::optional<PastJob> job_from(const Summary& summary, const ForeignRun& run) {
  const Metric* energy = summary.results["energy"];
  const Metric* time = summary.results["wall_time"];
  if (energy == nullptr || time == nullptr || time->value <= 0) return std::nullopt;
  PastJob past{{summary.name}};
  if (run.header.origin && !run.header.origin->has_samples) {
    past.job.profile = {{}, {Seconds(time->value), Joules(energy->value)}};
    return past;
  }
  Evidence evidence(run.header);
  // A power of two divides the clock exactly.
  evidence.ledger.bins.use_period(Seconds(
      std::exp2(std::ceil(std::log2(std::max(summary.elapsed.value / kFinestSteps, 0.1))))));
  run.replay(evidence);
  past.job.profile = profile_of(evidence);
  if (past.job.profile.empty()) return std::nullopt;
  if (energy->partial || summary.status != Status::ok) {
    past.warnings.push_back(
        {"profile_partial", strf("{} did not finish well or lacks some of its energy, so the plan "
                                 "may understate the job. Plan from a whole run.",
                                 summary.name)});
  }
  return past;
}

}  // namespace

std::vector<PastJob> past_jobs_in(const Path& path, const ImportOptions& options) {
  std::vector<PastJob> jobs;
  if (!is_folder(path)) {
    for (const ForeignRun& run : read_foreign_file(path, options)) {
      if (std::optional<PastJob> past = job_from(run.summary(), run)) jobs.push_back(*past);
    }
  }
  for (const RunFolder& folder : find_runs(path)) {
    const Summary summary = load_run(folder);
    const auto replay = [&](JournalSink& sink) { JournalReader(folder).read_new(sink); };
    std::optional<PastJob> past = job_from(summary, {read_header(folder), replay});
    if (!past) continue;
    if (!summary.carbon.source.empty()) past->source = summary.carbon;
    if (past->source && past->source->varies) past->source->intensity.reset();
    jobs.push_back(std::move(*past));
  }
  if (jobs.empty()) throw Error("{} holds no run with an energy and a time", path.string());
  return jobs;
}

}  // namespace wattmark
