#include "slurm/job_outcome.hpp"

#include "model/error.hpp"
#include "os/clock.hpp"
#include "os/filter.hpp"
#include "results/results.hpp"
#include "store/journal_writer.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

/// Such as "CANCELLED". Empty if Slurm does not say.
std::string final_state_of(const std::string& job) {
  for (Seconds pause(0.5); pause < Seconds(100); pause = pause * 2) {
    sleep_for(pause);
    const ProgramResult result = run_program(
        {{"squeue", "--noheader", "--states=all", "--format=%A %T", "--jobs=" + job}}, Seconds(30));
    if (!result.succeeded) break;
    std::string state;
    // The id of an array's last task is also that of the whole array.
    for (const std::string_view line : split(result.output, '\n')) {
      if (line.starts_with(job + ' ')) state = trim(line.substr(job.size()));
    }
    if (state != "COMPLETING") return state;
  }
  return "";
}

Status status_for(std::string_view state) {
  if (state == "COMPLETED") return Status::ok;
  if (state == "TIMEOUT" || state == "DEADLINE") return Status::timeout;
  if (state == "FAILED" || state == "OUT_OF_MEMORY") return Status::failed;
  // It was cancelled, preempted or requeued, or it lost a node.
  return Status::interrupted;
}

}  // namespace

void settle_outcome(const Summary& run, const std::string& job) {
  const std::string state = final_state_of(job);
  const Status status = state.empty() ? run.status : status_for(state);
  if (!state.empty() && status == run.status) return;
  const RunFolder folder{run.path};
  EventWriter events{JournalFile(folder.events())};
  if (state.empty()) {
    events.add(
        {run.elapsed,
         Diagnostic(code::kJobState,
                    "squeue did not say how the job ended, so its status goes by its exit "
                    "code, which does not show a job that was cancelled or ran out of time.")});
  } else {
    events.add({run.elapsed, Diagnostic(code::kJobState,
                                        strf("Slurm's state for the job was then {}.", state))});
    const Metric* cost = run.results[metric::kMonitorCpuTime];
    events.add(
        {run.elapsed,
         RunEnded{status, run.exit_code != 0 || status == Status::ok ? run.exit_code : std::nullopt,
                  cost != nullptr ? std::optional(Seconds(cost->value)) : std::nullopt}});
  }
  if (const int failure = events.flush())
    throw Error("cannot write {}: {}", folder.events().string(), describe_errno(failure));
  conclude_run(folder, read_header(folder));
}

}  // namespace wattmark
