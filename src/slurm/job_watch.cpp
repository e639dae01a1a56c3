#include "slurm/job_watch.hpp"

#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "formats/pattern.hpp"
#include "model/error.hpp"
#include "os/clock.hpp"
#include "os/local_socket.hpp"
#include "os/timer.hpp"
#include "os/waiter.hpp"
#include "present/quantities.hpp"
#include "store/run_folder.hpp"
#include "text/numbers.hpp"

namespace wattmark {
namespace {

constexpr std::string_view kNoEpilog = "no epilog";

Path socket_of(const Path& folder, const HookJob& job) {
  return folder /
         strf("{:.16}-{:.32}-{}", folder_name_for(job.cluster), folder_name_for(job.node), job.id);
}

class JobWatch : public Workload {
 public:
  JobWatch(JobCpuTime cpu_time, EpilogListener& listener, const JobWatchOptions& options)
      : cpu_time_(std::move(cpu_time)), listener_(listener), options_(options) {
    pid_ = getpid();
  }

  void start() override {
    began_ = last_seen_ = boot_time();
    look();
  }

  void collect(const Exit& /*exit*/) override {}
  int descriptor() const override { return has_ended() ? -1 : waiter_.descriptor(); }

  std::vector<std::string> read_messages() override {
    if (has_ended()) return {};
    if (const std::optional<std::string> call = listener_.take_call()) {
      end_as_told(*call);
    } else if (timer_.has_expired()) {
      look();
      if (boot_time() - last_seen_ > options_.give_up_after) end_as_told(kNoEpilog);
    }
    return {};
  }

  void signal(int number) override {
    if (has_ended() || !is_in(number, std::array{SIGINT, SIGTERM, SIGHUP, SIGQUIT})) return;
    warnings_.emplace_back(code::kPartOfJob,
                           "The measuring was stopped by a signal before the job ended, so energy "
                           "and carbon are partial.");
    end_as_told("");
  }

  bool signal_all(int /*number*/, const std::vector<int>& /*ours*/) override { return false; }

  Seconds lateness_of_end() const override { return unseen_; }
  Diagnostics clean_up() override { return warnings_; }

 private:
  /// The CPU time after the last look is missed, so looks are at most 1% of the job apart, unless
  /// they would then take over 1% of a CPU.
  void look() {
    const Seconds cost_before = own_cpu_time();
    if (cpu_time_.look()) last_seen_ = boot_time();
    ending_.cpu_time = cpu_time_.total();
    const Seconds wait = std::clamp((boot_time() - began_) / 100, Seconds(0.02), Seconds(1));
    timer_.set(std::max(wait, (own_cpu_time() - cost_before) * 100));
  }

  void end_as_told(std::string_view call) {
    look();
    const Match told = find_in(call, R"(\A(\d+):(\d+)\z)");
    const int signal = told ? parse_count(told.groups[2]).value_or(0) : 0;
    end_with(told ? parse_count(told.groups[1]) : 0,
             signal > 0 ? std::optional(signal) : std::nullopt);
    if (call == kNoEpilog) {
      ending_.status = Status::interrupted;
      // The GPUs may have gone to another job since.
      unseen_ = boot_time() - last_seen_;
      warnings_.emplace_back(code::kPartOfJob,
                             "No epilog came, so the record ends where the job was last seen.",
                             "Check that slurm.conf has wattmark's Epilog.");
    }
    const Seconds late = began_ - options_.prolog_began - kLongestHookWait;
    if (late > std::max((boot_time() - began_) / 100, Seconds(0.1))) {
      warnings_.emplace_back(
          code::kPartOfJob,
          strf("The measuring began {} after the job, so time, energy and carbon are partial.",
               quantity(late.value, "s")),
          "Check that the GPUs are in persistence mode, and that the results' disk answers.");
    }
  }

  JobCpuTime cpu_time_;
  EpilogListener& listener_;
  JobWatchOptions options_;
  Timer timer_;
  Waiter waiter_{timer_.descriptor(), listener_.descriptor()};
  Seconds began_;
  Seconds last_seen_;
  Seconds unseen_;
  Diagnostics warnings_;
};

}  // namespace

EpilogListener::EpilogListener(const Path& folder, const HookJob& job)
    : address_(socket_of(folder, job)) {
  call_recorder(folder, job, std::string(kNoEpilog));
  listener_ = listen_at(address_.string());
  if (!listener_) throw Error("cannot make {}: {}", address_.string(), describe_errno(errno));
}

EpilogListener::~EpilogListener() {
  // A caller has removed it, and a later prolog may have made another.
  if (!caller_ && !accept_from(listener_)) unlink(address_.c_str());
}

std::optional<std::string> EpilogListener::take_call() {
  caller_ = accept_from(listener_);
  if (!caller_) return std::nullopt;
  wait_until_readable(caller_.get(), kLongestHookWait);
  return receive_message(caller_).value_or("");
}

bool call_recorder(const Path& folder, const HookJob& job, const std::string& ending) {
  const Path address = socket_of(folder, job);
  const Descriptor recorder = connect_to(address.string());
  unlink(address.c_str());
  if (!send_message(recorder, ending.empty() ? "unknown" : ending)) return false;
  // The next job may get the same GPUs, and its record should not overlap this one.
  wait_until_readable(recorder.get(), kLongestHookWait);
  return true;
}

std::unique_ptr<Workload> make_job_watch(JobCpuTime cpu_time, EpilogListener& listener,
                                         const JobWatchOptions& options) {
  return std::make_unique<JobWatch>(std::move(cpu_time), listener, options);
}

}  // namespace wattmark
