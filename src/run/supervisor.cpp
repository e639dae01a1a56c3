#include "run/supervisor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "launch/workload.hpp"
#include "model/error.hpp"
#include "os/process_table.hpp"
#include "os/signals.hpp"
#include "results/liveness.hpp"
#include "results/results.hpp"
#include "run/disk_writer.hpp"
#include "run/job_inbox.hpp"
#include "run/job_output.hpp"
#include "run/measured_service.hpp"
#include "run/provenance.hpp"
#include "run/run_record.hpp"
#include "run/signal_relay.hpp"
#include "run/stall_guard.hpp"
#include "run/trial_files.hpp"
#include "sampling/log.hpp"
#include "sensors/host/host.hpp"

namespace wattmark {
namespace {

constexpr Seconds kCheckPeriod{10};
/// Between SIGTERM and SIGKILL after a time-out.
constexpr Seconds kGrace{2};

Seconds machines_busy_time() {
  return busy_time_in(read_attribute("/proc/stat", 256).value_or("")).value_or(Seconds(0));
}

class Supervisor {
 public:
  Supervisor(const ProbeContext& context, const RunFolder& folder, const RunHeader& header,
             SignalQueue& signals, const RunOptions& options)
      : context_(context),
        options_(options),
        clock_(context.clock),
        default_hooks_(context.plan, [this](const std::string& name,
                                            double value) { inbox_.add_match(name, value); }),
        hooks_(options.hooks != nullptr ? *options.hooks : default_hooks_),
        record_(clock_),
        job_(context.plan),
        samplers_(context, options.driver, job_,
                  [this](const Diagnostic& diagnostic) { record_.report(diagnostic); }),
        inbox_(clock_, record_, [this] { samplers_.read_at_mark(); }),
        output_({{options.is_silent ? -1 : STDOUT_FILENO, RunFolder().output()},
                 {options.is_silent ? -1 : STDERR_FILENO, RunFolder().errors()}}),
        service_(context.plan.service ? std::make_unique<MeasuredService>() : nullptr),
        writer_(folder, spooled_files()),
        status_(options.shows_status ? std::make_unique<LiveStatus>(folder, header) : nullptr),
        grid_(context.plan.carbon.varies
                  ? std::make_unique<GridFollower>(writer_.folder(), header, options.grid)
                  : nullptr),
        followers_(options.followers, writer_.folder(), header),
        signals_(signals, samplers_) {
    if (hooks_.wants_output()) {
      const auto take = [this](size_t stream, std::string_view bytes) {
        inbox_.add_marks(hooks_.observe(stream, bytes));
      };
      output_.observe(take, [this] { hooks_.note_gap(); });
    }
    if (status_ || !options.followers.empty()) samplers_.follow();
    for (const Diagnostic& diagnostic :
         options.container ? options.container->diagnostics : Diagnostics())
      record_.report(diagnostic);
    for (const Diagnostic& diagnostic : options.diagnostics) record_.report(diagnostic);
    if (options.spares_disk) samplers_.spare_disk();
  }

  /// Throws if the first trial cannot begin.
  void run_trials(NewFolder& folder) {
    for (int number = 0;; ++number) {
      try {
        if (!run_trial(number, folder)) break;
      } catch (const std::exception& error) {
        if (!folder.is_kept()) throw;
        record_.report({code::kTrialsStopped,
                        strf("wattmark could not go on with the trials: {}.", error.what())});
        ending_ = {Status::failed, 125};
        break;
      }
    }
  }

  /// Returns the run's folder, which has moved if the job destroyed the first.
  RunFolder finish(Measured& measured, std::string& unwritten_events) {
    Seconds cost = samplers_.stop() + job_.stop() + (status_ ? status_->stop() : Seconds(0));
    const Seconds ended = clock_.now();
    if (service_) service_->stop(signals_);
    record_.begin_ending();
    use_disk([&] {
      writer_.begin_ending();
      unlink(writer_.folder().mark_address().c_str());
      if (grid_) grid_->ask_to_finish();
    });
    if (grid_) cost += grid_->stop(options_.grid_timeout);
    measured.grid_was_late = grid_ && grid_->was_cut_off();
    report_write_errors();
    for (const Diagnostic& diagnostic : writer_.diagnostics()) record_.add({ended, diagnostic});
    ending_.monitor_cpu_time = cost + output_.cpu_time() + writer_.cpu_time() + own_cpu_time();
    kLog(LogLevel::info, "the run ended with exit code {}", ending_.exit_code.value_or(0));
    record_.add({ended, ending_});
    if (!options_.followers.empty()) use_disk([&] { writer_.catch_up(); });
    for (const Diagnostic& diagnostic : followers_.finish()) record_.add({ended, diagnostic});
    use_disk([&] { writer_.catch_up(); });
    measured.exit_code = ending_.exit_code.value_or(0);
    measured.interruption = signals_.interruption();
    measured.launch_failure = launch_failure_;
    unwritten_events = record_.unwritten();
    return writer_.folder();
  }

 private:
  std::vector<SpooledFile> spooled_files() {
    std::vector<SpooledFile> files = record_.files();
    append(files, samplers_.files());
    append(files, output_.files());
    if (service_) append(files, service_->files());
    if (context_.plan.carbon.varies) files.push_back({RunFolder().grid()});
    return files;
  }

  /// All of our own use of the run's folder goes through here, and none of it is during a trial.
  void use_disk(const std::function<void()>& work) {
    const auto tell = [&, folder = writer_.folder().path.string()] {
      if (std::exchange(has_told_of_stall_, true) || !options_.announce) return;
      options_.announce(
          strf("Waiting for {}, whose disk does not answer. If you stop wattmark, what "
               "it has measured is still saved once the disk is back.",
               folder));
    };
    const StallGuard guard(tell, signals_.interruption());
    work();
  }

  void report_write_errors() {
    record_.report_write_error(writer_.write_error());
    record_.report_write_error(samplers_.write_error());
  }

  /// Returns whether another trial should follow.
  bool run_trial(int number, NewFolder& folder) {
    const bool is_warmup = number < context_.plan.warmup;
    Path files;
    use_disk([&] {
      if (number == 0) {
        writer_.catch_up();
        create_private_file(writer_.folder().mark_address(), inbox_.address());
      }
      files = make_files_folder(writer_.folder(), context_.plan, number);
    });
    relay_ = output_.make_relay(status_.get());
    const Descriptor no_input(options_.is_silent ? open("/dev/null", O_RDONLY | O_CLOEXEC) : -1);
    Command command{
        .arguments = context_.plan.command,
        .environment = {{"WATTMARK_FILES", files.string()}, {kMarkAddress, inbox_.address()}},
        .input = no_input.get(),
        .output = relay_->workload_end(0),
        .errors = relay_->workload_end(1)};
    hooks_.before_trial(files, command);
    // Each trial reads a file on standard input from the same place.
    if (number > 0 && input_position_ >= 0) lseek(STDIN_FILENO, input_position_, SEEK_SET);
    const std::unique_ptr<Workload> made = prepare(std::move(command), files);
    Workload& workload = *made;
    const WatchedFile outside_metrics(options_.outside_metrics);
    relay_->start();
    if (number == 0) await_driver_and_service();
    samplers_.read_at_start();
    if (!folder.is_kept() && options_.on_start)
      options_.on_start(folder.path(), !options_.is_silent);
    folder.keep();
    signals_.take(nullptr, *relay_);
    if (signals_.interruption()) {
      ending_ = {Status::interrupted, 128 + *signals_.interruption()};
      relay_.reset();
      return false;
    }

    auto [trial, began, ended] = time_trial(workload, is_warmup);
    const bool timed_out = trial.status == Status::timeout;
    if (!hooks_.judges_by_output()) record_.add({ended, trial});
    kLog(LogLevel::info, "trial {} ended with exit code {}", number + 1,
         trial.exit_code.value_or(0));
    if (timed_out) kill_what_is_left(workload);
    samplers_.await_end();
    await_delivery(workload, timed_out);
    for (const Diagnostic& each : output_.finish(*relay_, signals_, timed_out))
      record_.report(each);
    for (const Diagnostic& each : workload.clean_up()) record_.report(each);
    inbox_.read_mailbox();
    outside_metrics.copy_if_changed(files / "metrics.yml");
    const Judgement judgement =
        hooks_.after_trial({trial, ended - began, is_warmup, files, workload.failure()});
    trial.status = judgement.status;
    if (hooks_.judges_by_output()) record_.add({ended, trial});
    auto facts = judgement.facts;
    append(facts, inbox_.finish_trial());
    for (const auto& fact : facts) record_.add({ended, fact});
    use_disk([&] { facts = facts_in(files, context_.plan.container.has_value()); });
    for (const auto& fact : facts) record_.add({ended, fact});
    if (trial.status == Status::skipped) return judgement.wants_another;

    // The run's status is that of its first failure, unless something then cuts it short.
    if (ending_.status == Status::ok || trial.status > Status::failed)
      ending_ = {trial.status, trial.exit_code};
    launch_failure_ = workload.failure();
    if (!launch_failure_.empty()) kLog(LogLevel::info, "{}", launch_failure_);
    return judgement.wants_another;
  }

  struct TimedTrial {
    TrialEnded ending;
    Seconds began;
    Seconds ended;
  };

  /// Starts the workload and waits for its end.
  TimedTrial time_trial(Workload& workload, bool is_warmup) {
    job_.before_trial();
    const Seconds busy_before = cpu_time_beside_command();
    trial_end_ = Probe::kNever;
    const Seconds began = clock_.now();
    record_.add({began, TrialStarted{.warmup = is_warmup}});
    inbox_.trial_started(began);
    workload.start();
    samplers_.workload_started(workload.pid());
    job_.trial_started(workload.pid(), options_.container.has_value());
    relay_->close_workload_ends();
    if (options_.on_trial_start) options_.on_trial_start(inbox_.address());

    const bool timed_out = wait_for(workload, began);
    trial_end_ = std::max(clock_.now() - workload.lateness_of_end(), began);
    inbox_.trial_ended(trial_end_);
    samplers_.ask_at_end();
    report_write_errors();
    TrialEnded trial = workload.ending();
    const Seconds uncollected = job_.trial_ended();
    const Seconds busy = std::max(cpu_time_beside_command() - busy_before, Seconds(0));
    if (context_.plan.is_whole_node) {
      trial.cpu_time = busy;
      trial.max_rss.reset();
    } else if (trial.cpu_time) {
      *trial.cpu_time = std::max(*trial.cpu_time + uncollected, Seconds(0)) + busy;
    }
    trial.used_srun = job_.used_srun();
    if (context_.plan.attached_pid) {
      // Ctrl-C is a normal end to a watch, and how the process itself ended is not known.
      trial.exit_code.reset();
      return {trial, began, trial_end_};
    }
    if (timed_out) {
      trial.status = Status::timeout;
      trial.exit_code = kTimedOut;
    }
    if (trial.exit_code == 128 + SIGTERM) signals_.await_our_turn(*relay_);
    if (signals_.interruption() && !timed_out) trial.status = Status::interrupted;
    return {trial, began, trial_end_};
  }

  void await_driver_and_service() {
    const auto is_interrupted = [&] {
      signals_.take(nullptr, *relay_);
      return signals_.interruption().has_value();
    };
    if (!is_interrupted()) samplers_.await_driver(signals_.descriptor(), is_interrupted);
    if (!service_ || !context_.plan.service) return;
    service_->start(*context_.plan.service, options_.service_environment, signals_, is_interrupted);
    samplers_.service_started(service_->pid());
  }

  /// The CPU time, so far, of what counts as the command's although the command did not start it.
  Seconds cpu_time_beside_command() const {
    if (context_.plan.is_whole_node) return machines_busy_time();
    return cpu_time_of_tree(service_ ? service_->pid() : 0).value_or(Seconds(0));
  }

  /// Does everything that must not be measured, such as bringing a container up.
  std::unique_ptr<Workload> prepare(Command command, const Path& files) {
    if (options_.make_workload) return options_.make_workload(std::move(command));
    std::unique_ptr<Workload> workload =
        options_.container ? make_container_workload(*options_.container, command, files)
                           : make_host_workload(std::move(command));
    while (!workload->is_ready() && !signals_.interruption()) {
      if (workload->has_ended()) workload->throw_start_error(relay_->early_errors());
      handle_events(*workload, kCheckPeriod);
    }
    return workload;
  }

  /// Waits for something to happen, and deals with it.
  void handle_events(Workload& workload, Seconds timeout) {
    OutputRelay* const service_relay = service_ ? service_->relay() : nullptr;
    std::vector<pollfd> watched{{signals_.descriptor(), POLLIN},
                                {inbox_.descriptor(), POLLIN},
                                {workload.descriptor(), POLLIN}};
    for (const OutputRelay* relay : {relay_.get(), service_relay}) {
      if (relay == nullptr) continue;
      for (const int descriptor : relay->descriptors()) watched.push_back({descriptor, POLLIN});
    }
    wait_for_any(watched.data(), watched.size(), timeout);
    if (watched[1].revents != 0) inbox_.read_mailbox();
    inbox_.add_messages(workload.read_messages());
    if (watched[0].revents != 0) signals_.take(&workload, *relay_);
    // The clock comes first.
    if (workload.has_ended() && trial_end_ == Probe::kNever) return;
    relay_->serve();
    if (service_relay != nullptr) service_relay->serve();
    if (watched[0].revents == 0 && watched[2].revents == 0) return;
    if (watched[0].revents != 0) writer_.check();
    job_.update(workload.ending().cpu_time.value_or(Seconds(0)));
  }

  void await_delivery(Workload& workload, bool timed_out) {
    constexpr Seconds kWaitWhenCutShort{5};
    for (Seconds waiting_since = clock_.now();
         workload.has_pending_output() && clock_.now() - waiting_since < kWaitWhenCutShort;) {
      handle_events(workload, Seconds(0.1));
      if (!timed_out && !signals_.interruption()) waiting_since = clock_.now();
    }
  }

  /// Returns whether the time ran out.
  bool wait_for(Workload& workload, Seconds began) {
    Seconds limit = context_.plan.timeout ? began + *context_.plan.timeout : Probe::kNever;
    Seconds check_due = began + kCheckPeriod;
    bool timed_out = false;
    while (!workload.has_ended()) {
      handle_events(workload, std::min({limit, check_due, inbox_.record_due()}) - clock_.now());
      const Seconds now = clock_.now();
      if (now >= limit && !workload.has_ended()) {
        if (!timed_out) kill_at_ = now + kGrace;
        workload.signal_all(std::exchange(timed_out, true) ? SIGKILL : SIGTERM,
                            HelperProcess::all_pids());
        limit = now + kGrace;
      }
      if (now >= check_due) {
        samplers_.check();
        writer_.check();
        report_write_errors();
        job_.update(workload.ending().cpu_time.value_or(Seconds(0)));
        check_due = now + kCheckPeriod;
      }
    }
    inbox_.read_mailbox();
    return timed_out;
  }

  void kill_what_is_left(Workload& workload) {
    while (workload.signal_all(clock_.now() < kill_at_ ? 0 : SIGKILL, HelperProcess::all_pids()) &&
           clock_.now() < kill_at_ + Seconds(1)) {
      sleep_for(Seconds(0.02));
    }
  }

  const ProbeContext& context_;
  const RunOptions& options_;
  RunClock clock_;
  CommandTrials default_hooks_;
  TrialHooks& hooks_;

  RunRecord record_;
  JobTree job_;
  Samplers samplers_;
  JobInbox inbox_;
  JobOutput output_;
  std::unique_ptr<MeasuredService> service_;
  DiskWriter writer_;
  std::unique_ptr<LiveStatus> status_;
  std::unique_ptr<GridFollower> grid_;
  Followers followers_;
  SignalRelay signals_;
  std::unique_ptr<OutputRelay> relay_;  ///< The latest trial's.
  off_t input_position_ = lseek(STDIN_FILENO, 0, SEEK_CUR);

  Seconds trial_end_;  ///< Infinite during a trial.
  Seconds kill_at_;
  bool has_told_of_stall_ = false;
  RunEnded ending_{Status::ok, 0};
  std::string launch_failure_;
};

}  // namespace

RunHeader header_for(const Plan& plan, const RunOptions& options) {
  Provenance provenance = options.provenance.value_or(Provenance());
  if (!options.is_scratch && !options.provenance)
    provenance =
        find_provenance(plan.attached_pid ? strf("/proc/{}/cwd", *plan.attached_pid) : ".");
  provenance.tags = options.tags;
  return {.version = std::string(program_version()),
          .plan = plan,
          .host = describe_host(options.sysfs),
          .unix_anchor = unix_time(),
          .boot_anchor = boot_time(),
          .provenance = std::move(provenance)};
}

Measured measure(const Plan& plan, const RunOptions& options) {
  // podman waits for its own daemons to vanish, which as our zombies they would not.
  adopt_orphans(!options.container);
  RunHeader header = header_for(plan, options);
  header.owner = this_owner();
  SignalQueue signals(
      {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGTSTP, SIGWINCH});
  std::optional<StallGuard> guard(std::in_place);
  NewFolder folder(options.destination, plan.name);
  RunFolder run = folder.start_run(header);
  guard.reset();
  const ProbeContext context{plan, options.sysfs, {header.boot_anchor}};
  Measured measured;
  std::string unwritten_events;
  {
    Supervisor supervisor(context, run, header, signals, options);
    supervisor.run_trials(folder);
    run = supervisor.finish(measured, unwritten_events);
  }
  // The journal is whole by now, and its summary can be made again.
  guard.emplace();
  measured.summary = conclude_run(run, header, unwritten_events);
  return measured;
}

}  // namespace wattmark
