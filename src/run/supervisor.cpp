#include "run/supervisor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>

#include "launch/service.hpp"
#include "launch/workload.hpp"
#include "model/error.hpp"
#include "os/mailbox.hpp"
#include "os/process_table.hpp"
#include "os/signals.hpp"
#include "results/liveness.hpp"
#include "results/results.hpp"
#include "run/output_relay.hpp"
#include "run/run_record.hpp"
#include "run/signal_relay.hpp"
#include "run/trial_files.hpp"
#include "sampling/log.hpp"
#include "sensors/host/host.hpp"
#include "text/numbers.hpp"

namespace wattmark {
namespace {

constexpr Seconds kCheckPeriod{10};
/// Between SIGTERM and SIGKILL after a time-out.
constexpr Seconds kGrace{2};
constexpr int kTimedOut = 124;

Seconds machines_busy_time() {
  return busy_time_in(read_attribute("/proc/stat", 256).value_or("")).value_or(Seconds(0));
}

class Supervisor {
 public:
  Supervisor(const ProbeContext& context, const RunHeader& header, SignalQueue& signals,
             const RunOptions& options)
      : context_(context),
        options_(options),
        clock_(context.clock),
        default_hooks_(context.plan),
        hooks_(options.hooks != nullptr ? *options.hooks : default_hooks_),

        record_(context.folder, clock_),
        samplers_(context, options.driver,
                  [this](const Diagnostic& diagnostic) { record_.report(diagnostic); }),
        streams_{open_stream(options_.is_silent ? -1 : STDOUT_FILENO, context.folder.output()),
                 open_stream(options_.is_silent ? -1 : STDERR_FILENO, context.folder.errors())},
        status_(options.shows_status ? std::make_unique<LiveStatus>(context.folder, header)
                                     : nullptr),
        grid_(context.plan.carbon.varies
                  ? std::make_unique<GridFollower>(context.folder, header, options.grid)
                  : nullptr),
        followers_(options.followers, context.folder, header),
        signals_(signals, samplers_, status_.get()) {
    if (status_ || !options.followers.empty()) samplers_.follow();
    for (const Diagnostic& diagnostic :
         options.container ? options.container->diagnostics : Diagnostics())
      record_.report(diagnostic);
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

  void finish(Measured& measured, std::string& unwritten_events) {
    if (grid_) grid_->ask_to_finish();
    Seconds cost = samplers_.stop() + (status_ ? status_->stop() : Seconds(0));
    const Seconds ended = clock_.now();
    service_.reset();
    if (grid_) cost += grid_->stop(options_.grid_timeout);
    measured.grid_was_late = grid_ && grid_->was_cut_off();
    record_.report_write_error(samplers_.write_error());
    ending_.monitor_cpu_time = cost + own_cpu_time();
    kLog(LogLevel::info, "the run ended with exit code {}", ending_.exit_code.value_or(0));
    record_.add({ended, ending_});
    for (const Diagnostic& diagnostic : followers_.finish()) record_.add({ended, diagnostic});
    measured.exit_code = ending_.exit_code.value_or(0);
    measured.interruption = signals_.interruption();
    measured.launch_failure = launch_failure_;
    unwritten_events = record_.unwritten();
  }

 private:
  static OutputStream open_stream(int destination, const Path& log) {
    Descriptor file(open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
    if (!file) throw Error("cannot write {}: {}", log.string(), describe_errno(errno));
    return {destination, std::move(file)};
  }

  /// Returns whether another trial should follow.
  bool run_trial(int number, NewFolder& folder) {
    const Path files = make_files_folder(context_.folder, context_.plan, number);
    const auto observe = [this](size_t stream, std::string_view bytes) {
      hooks_.observe(stream, bytes);
    };
    OutputRelay relay(streams_, observe, status_.get());
    const Descriptor no_input(options_.is_silent ? open("/dev/null", O_RDONLY | O_CLOEXEC) : -1);
    Command command{
        .arguments = context_.plan.command,
        .environment = {{"WATTMARK_FILES", files.string()}, {kMarkAddress, marks_.address()}},
        .input = no_input.get(),
        .output = relay.workload_end(0),
        .errors = relay.workload_end(1)};
    hooks_.before_trial(files, command);
    // Each trial reads a file on standard input from the same place.
    if (number > 0 && input_position_ >= 0) lseek(STDIN_FILENO, input_position_, SEEK_SET);
    const std::unique_ptr<Workload> made = prepare(std::move(command), files, relay);
    Workload& workload = *made;
    const WatchedFile outside_metrics(options_.outside_metrics);
    record_.reserve_space();
    if (number == 0) await_driver_and_service(relay);
    samplers_.read_at_start();
    if (!folder.is_kept() && options_.on_start)
      options_.on_start(folder.path(), !options_.is_silent);
    folder.keep();
    signals_.take(nullptr, relay);
    if (signals_.interruption()) {
      ending_ = {Status::interrupted, 128 + *signals_.interruption()};
      return false;
    }
    record_.add({clock_.now(), TrialStarted{.warmup = number < context_.plan.warmup}});
    const Seconds busy_before = cpu_time_beside_command();
    const Seconds began = clock_.now();
    workload.start();
    samplers_.workload_started(workload.pid());
    relay.start();

    const bool timed_out = wait_for(workload, relay, began);
    const Seconds ended = clock_.now();
    record_.report_write_error(samplers_.write_error());
    record_.make_room();
    samplers_.ask_at_end();
    TrialEnded trial = workload.ending();
    const Seconds busy = std::max(cpu_time_beside_command() - busy_before, Seconds(0));
    if (context_.plan.is_whole_node) {
      trial.cpu_time = busy;
      trial.max_rss.reset();
    } else if (trial.cpu_time) {
      *trial.cpu_time += busy;
    }
    if (timed_out)
      trial = {Status::timeout, kTimedOut, trial.signal, trial.cpu_time, trial.max_rss};
    if (trial.exit_code == 128 + SIGTERM) signals_.await_our_turn(relay);
    if (signals_.interruption() && !timed_out) trial.status = Status::interrupted;
    if (!hooks_.judges_by_output()) record_.add({ended, trial});
    kLog(LogLevel::info, "trial {} ended with exit code {}", number + 1,
         trial.exit_code.value_or(0));
    if (timed_out) kill_what_is_left(workload);
    samplers_.await_end();
    await_delivery(workload, relay, timed_out);
    finish_output(relay, timed_out);
    for (const Diagnostic& diagnostic : workload.clean_up()) record_.report(diagnostic);
    outside_metrics.copy_if_changed(files / "metrics.yml");
    take_marks(ended);
    const Judgement judgement =
        hooks_.after_trial({trial, ended - began, number < context_.plan.warmup, context_.folder,
                            files, workload.failure()});
    trial.status = judgement.status;
    if (hooks_.judges_by_output()) record_.add({ended, trial});
    for (const auto& fact : judgement.facts) record_.add({ended, fact});
    for (const auto& fact : facts_in(files, context_.plan.container.has_value()))
      record_.add({ended, fact});
    if (trial.status == Status::skipped) return judgement.wants_another;

    // The run's status is that of its first failure, unless something then cuts it short.
    if (ending_.status == Status::ok || trial.status > Status::failed)
      ending_ = {trial.status, trial.exit_code};
    launch_failure_ = workload.failure();
    if (!launch_failure_.empty()) kLog(LogLevel::info, "{}", launch_failure_);
    return judgement.wants_another;
  }

  void await_driver_and_service(OutputRelay& relay) {
    const auto is_interrupted = [&] {
      signals_.take(nullptr, relay);
      return signals_.interruption().has_value();
    };
    if (!is_interrupted()) samplers_.await_driver(signals_.descriptor(), is_interrupted);
    if (!context_.plan.service) return;
    service_.emplace(*context_.plan.service, options_.service_environment,
                     context_.folder.service_log());
    service_->await_ready(is_interrupted);
    samplers_.service_started(service_->pid());
  }

  /// The CPU time, so far, of what counts as the command's although the command did not start it.
  Seconds cpu_time_beside_command() const {
    if (context_.plan.is_whole_node) return machines_busy_time();
    return cpu_time_of_tree(service_ ? service_->pid() : 0).value_or(Seconds(0));
  }

  /// Does everything that must not be measured, such as bringing a container up.
  std::unique_ptr<Workload> prepare(Command command, const Path& files, OutputRelay& relay) {
    std::unique_ptr<Workload> workload =
        options_.container ? make_container_workload(*options_.container, command, files)
                           : make_host_workload(std::move(command));
    while (!workload->is_ready() && !signals_.interruption()) {
      if (workload->has_ended()) workload->throw_start_error(relay.early_errors());
      handle_events(*workload, relay, kCheckPeriod);
    }
    return workload;
  }

  /// Waits for something to happen, and deals with it.
  void handle_events(Workload& workload, OutputRelay& relay, Seconds timeout) {
    std::array<pollfd, 3> watched{{{signals_.descriptor(), POLLIN},
                                   {marks_.descriptor(), POLLIN},
                                   {workload.descriptor(), POLLIN}}};
    wait_for_any(watched.data(), watched.size(), timeout);
    if (watched[1].revents != 0) take_marks();
    for (const std::string& name : workload.read_marks()) {
      record_.add({clock_.now(), Marked{name}});
      samplers_.read_at_mark();
    }
    if (watched[0].revents != 0) signals_.take(&workload, relay);
  }

  void await_delivery(Workload& workload, OutputRelay& relay, bool timed_out) {
    for (int hurried = 0; workload.has_pending_output() && hurried < 50;) {
      wait_until_readable(signals_.descriptor(), Seconds(0.1));
      signals_.take(&workload, relay);
      if (timed_out || signals_.interruption()) ++hurried;
    }
  }

  /// Returns whether the time ran out.
  bool wait_for(Workload& workload, OutputRelay& relay, Seconds began) {
    Seconds limit = context_.plan.timeout ? began + *context_.plan.timeout : Probe::kNever;
    Seconds check_due = began + kCheckPeriod;
    bool timed_out = false;
    while (!workload.has_ended()) {
      handle_events(workload, relay, std::min(limit, check_due) - clock_.now());
      const Seconds now = clock_.now();
      if (now >= limit && !workload.has_ended()) {
        if (!timed_out) kill_at_ = now + kGrace;
        workload.signal_all(std::exchange(timed_out, true) ? SIGKILL : SIGTERM,
                            HelperProcess::all_pids());
        limit = now + kGrace;
      }
      if (now >= check_due) {
        samplers_.check();
        check_due = now + kCheckPeriod;
      }
    }
    take_marks();
    return timed_out;
  }

  void kill_what_is_left(Workload& workload) {
    while (workload.signal_all(clock_.now() < kill_at_ ? 0 : SIGKILL, HelperProcess::all_pids()) &&
           clock_.now() < kill_at_ + Seconds(1)) {
      sleep_for(Seconds(0.02));
    }
  }

  void take_marks(Seconds latest = Probe::kNever) {
    bool any = false;
    while (std::optional<std::string> name = marks_.next()) {
      const size_t end = std::min(name->find('\0'), name->size());
      const Seconds ago(parse_number(name->substr(std::min(end + 1, name->size()))).value_or(0));
      record_.add({std::min(clock_.now(), latest) - ago, Marked{name->substr(0, end)}});
      any = true;
    }
    if (any) samplers_.read_at_mark();
  }

  /// A slow reader of our output is waited for, unless the run was cut short.
  void finish_output(OutputRelay& relay, bool timed_out) {
    relay.drain();
    while (true) {
      const Seconds timeout = timed_out || signals_.interruption() ? Seconds(1) : Probe::kNever;
      std::array<pollfd, 2> watched{
          {{relay.done_descriptor(), POLLIN}, {signals_.descriptor(), POLLIN}}};
      if (wait_for_any(watched.data(), watched.size(), timeout) == 0) relay.give_up();
      if (watched[0].revents != 0) break;
      signals_.take(nullptr, relay);
    }
    relay.finish();
    for (const OutputStream& stream : streams_) {
      record_.report_write_error(stream.log_error);
      if (stream.destination_error == 0 || stream.destination_error == EPIPE) continue;
      record_.report(
          {code::kOutputLost,
           strf("Some output could not be passed on ({}). The run's folder has it.",
                stream.destination_error == EINTR ? "nothing was reading it"
                                                  : describe_errno(stream.destination_error))});
    }
  }

  const ProbeContext& context_;
  const RunOptions& options_;
  RunClock clock_;
  CommandTrials default_hooks_;
  TrialHooks& hooks_;

  RunRecord record_;
  Samplers samplers_;
  std::optional<RunningService> service_;
  Mailbox marks_;
  std::array<OutputStream, 2> streams_;
  std::unique_ptr<LiveStatus> status_;
  std::unique_ptr<GridFollower> grid_;
  Followers followers_;
  SignalRelay signals_;
  off_t input_position_ = lseek(STDIN_FILENO, 0, SEEK_CUR);

  Seconds kill_at_;
  RunEnded ending_{Status::ok, 0};
  std::string launch_failure_;
};

}  // namespace

std::string mark_message(const std::string& name, Seconds ago) {
  return name + '\0' + strf("{}", ago.value);
}

RunHeader header_for(const Plan& plan, const RunOptions& options) {
  return {.version = std::string(program_version()),
          .plan = plan,
          .host = describe_host(options.sysfs),
          .unix_anchor = unix_time(),
          .boot_anchor = boot_time()};
}

Measured measure(const Plan& plan, const RunOptions& options) {
  SignalQueue signals(
      {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGTSTP, SIGWINCH});
  // podman waits for its own daemons to vanish, which as our zombies they would not.
  adopt_orphans(!options.container);
  RunHeader header = header_for(plan, options);
  header.owner = this_owner();
  NewFolder folder(options.destination, plan.name);
  const ProbeContext context{plan, folder.start_run(header), options.sysfs, {header.boot_anchor}};
  Measured measured;
  std::string unwritten_events;
  {
    Supervisor supervisor(context, header, signals, options);
    supervisor.run_trials(folder);
    supervisor.finish(measured, unwritten_events);
  }
  measured.summary = conclude_run(context.folder, header, unwritten_events);
  return measured;
}

}  // namespace wattmark
