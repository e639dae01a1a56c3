// Slurm's prolog and epilog. They run as root, for every job, and a failure would drain the node.

#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/plan.hpp"
#include "launch/slurm_variables.hpp"
#include "model/utc.hpp"
#include "os/clock.hpp"
#include "os/helper_process.hpp"
#include "os/signals.hpp"
#include "run/supervisor.hpp"
#include "slurm/job_outcome.hpp"
#include "slurm/job_watch.hpp"
#include "slurm/record_folder.hpp"

namespace wattmark {
namespace {

constexpr Option kHookConfig{"config", "FILE",
                             "The hooks' settings; default /etc/wattmark/slurm.yaml", parse_text};
constexpr Option kHookState{"state", "DIR", "For the recorders' sockets; default /run/wattmark",
                            parse_absolute_folder};
constexpr Option kGiveUpAfter{"give-up-after", "1h",
                              "Stop if the job is gone for so long, and no epilog has come",
                              parse_duration_from_ms<100>};

constexpr std::string_view kRecorderReady = "ready";

Path state_folder(const Settings& settings) {
  return settings.text(kHookState, "/run/wattmark");
}

/// Slurm shows a hook's output only if it fails.
void log_problem(const std::string& message) {
  openlog("wattmark", 0, LOG_DAEMON);
  syslog(LOG_ERR, "job %s: %s", printable(slurm_text("SLURM_JOB_ID")).c_str(),
         printable(message).c_str());
}

void read_hook_settings(Settings& settings) {
  std::vector<Path> files;
  const std::string own = settings.text(kHookConfig, "/etc/wattmark/slurm.yaml");
  for (const Path& file : {Path(Settings::kMachineFile), Path(own)}) {
    const bool is_named = settings.is_given(kHookConfig) && file == own;
    if (is_named || (is_present(file) && !settings.is_on(option::kNoConfig)))
      files.push_back(trusted_file(file));
  }
  settings.read_only(files, all_settings());
}

/// Only the settings that describe the machine and the bill apply to somebody else's job.
Plan job_plan(const Settings& settings, const HookJob& job) {
  Plan plan{.name = "job " + job.id,
            .interval = settings.get(option::kInterval).value_or(Seconds(10)),
            .carbon = carbon_sources_from(settings).back(),
            .costing = costing_from(settings),
            .is_job_record = true,
            .expects_gpus = !job.gpus.empty(),
            .node_meter = settings.get(option::kNodeMeter).value_or("")};
  if (job.gpus.empty()) plan.gpus = "none";
  plan.costing.charge = plan.costing.charge.value_or(ChargedOn::own);
  plan.costing.share.reset();
  return plan;
}

/// Runs in the recorder's process, until after the job. It tells the prolog how the start went.
void record_job(Settings settings, const Descriptor& prolog, Seconds prolog_began) {
  const HookJob job = find_hook_job();
  reset_environment(job);
  umask(022);
  if (chdir("/") != 0) throw Error("cannot leave the present folder");
  const Path state = trusted_folder(state_folder(settings), 0700);
  Measured measured;
  {
    // It listens first, so that an epilog finds it however long the rest takes.
    EpilogListener listener(state, job);
    read_hook_settings(settings);
    const Path results = settings.results();
    const RecordFolder folder =
        make_record_folder(results.is_absolute() ? results : "/var/lib/wattmark/jobs", job);
    if (!folder.problem.empty()) log_problem(folder.problem);
    RunOptions options{.destination = {folder.path},
                       .sysfs = sysfs_from(settings),
                       .driver = {settings.get(option::kDriverWait).value_or(Seconds(5))},
                       .is_silent = true,
                       .grid = grid_access_from(settings),
                       .tags = tags_from(settings),
                       .provenance = provenance_of(job)};
    options.grid.cache = state / "cache";
    options.on_trial_start = [&](const std::string&) { send_message(prolog, kRecorderReady); };
    options.make_workload = [&](const Command& /*command*/) {
      return make_job_watch({options.sysfs, job}, listener,
                            {prolog_began, settings.get(kGiveUpAfter).value_or(kHour)});
    };
    measured = measure(job_plan(settings, job), options);
  }
  if (!measured.interruption) settle_outcome(measured.summary, job.id);
}

/// All that could hang or crash is left to another process.
int prolog(const Settings& settings) {
  const Seconds began = boot_time();
  const auto record = [&](const Descriptor& socket) {
    // Slurm kills a prolog's process group when it returns.
    enter_own_session();
    try {
      record_job(settings, socket, began);
    } catch (const std::exception& error) {
      send_message(socket, error.what());
      log_problem(error.what());
    }
  };
  const HelperProcess recorder("wm-recorder", record, {}, HelperProcess::Life::outlives_us);
  if (recorder.start_error() != 0) throw Error("{}", describe_errno(recorder.start_error()));
  wait_until_readable(recorder.socket.get(), kLongestHookWait);
  const std::string reply = receive_message(recorder.socket).value_or("");
  if (!reply.empty() && reply != kRecorderReady) say_error("the job is not measured: " + reply);
  return 0;
}

int epilog(const Settings& settings) {
  const HookJob job = find_hook_job();
  if (!call_recorder(trusted_folder(state_folder(settings), 0700), job,
                     slurm_text("SLURM_JOB_EXIT_CODE2")))
    say_note(strf("job {} was not being measured on this node.", job.id));
  return 0;
}

}  // namespace

std::vector<Subcommand> slurm_subcommands() {
  return {
      {.name = "slurm prolog",
       .purpose = "For Slurm's Prolog: begin to measure a job",
       .example = "wattmark slurm prolog --config /etc/wattmark/slurm.yaml",
       .options = list_of(kHookConfig, kHookState, kGiveUpAfter),
       .run = prolog,
       .failure_status = 0,
       .reads_settings = false},
      {.name = "slurm epilog",
       .purpose = "For Slurm's Epilog: store the job's record",
       .example = "wattmark slurm epilog",
       .options = list_of(kHookConfig.with_help("Ignored, so that one script can serve both hooks"),
                          kHookState),
       .run = epilog,
       .failure_status = 0,
       .reads_settings = false}};
}

}  // namespace wattmark
