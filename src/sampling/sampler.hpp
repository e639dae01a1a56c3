// The supervisor's side of one sampler process, which can serve one run after another.
//
// A driver call can hang for ever or crash, and a thread cannot be cancelled. So sensors are read
// in child processes, every wait for one has a deadline, and one that fails is replaced.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "os/helper_process.hpp"
#include "os/shared_memory.hpp"
#include "sampling/sampler_loop.hpp"

namespace wattmark {

class Sampler {
 public:
  using Report = std::function<void(Diagnostic)>;

  Sampler(std::string_view kind, MakeProbe make_probe);
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;
  ~Sampler();

  /// Starts the process if there is none. `context` must last until `finish`. Unless it `is_kept`,
  /// the process ends with the run.
  void begin(const ProbeContext& context, Report report, bool is_kept = false);

  /// Whether it is still in the call that starts its driver.
  bool is_starting();
  /// Stops waiting for that, now and in later runs, though it is used if it does start.
  void give_up_on_start() { is_overdue_ = has_failed_to_start_ = true; }
  bool has_failed_to_start() const { return has_failed_to_start_; }
  /// Readable when it has sent a reply.
  int descriptor() const { return is_connected() ? process_->socket.get() : -1; }

  /// Asks for a reading now. Never blocks.
  void request(Occasion occasion, bool wants_answer = true);

  /// Waits for the answer to the last request, unless an earlier one is overdue already. It gives
  /// up when one call has taken `for_a_call`, or all of them `in_all`.
  void await(Seconds for_a_call, Seconds in_all);

  /// Replaces a sampler that has been stuck for long. Call every few seconds.
  void check();

  /// Replaces a sampler that has crashed. Call after collecting children.
  void check_exit();

  /// Ends its part in the run, in two steps so that several can do so at once. Await it between
  /// them. Returns the CPU time that it used in this run.
  void ask_to_finish();
  Seconds finish();

  /// Its files, which a DiskWriter must write.
  std::vector<SpooledFile> files();
  SamplerState& state() { return *state_; }
  bool is_sampling() const { return process_ && !has_no_work_; }
  /// Why it would not start.
  const std::optional<std::string>& refusal() const { return refusal_; }

 private:
  bool is_connected() const { return process_ && process_->socket; }
  void start();
  void send(char letter, bool wants_answer);
  void read_replies();
  void replace();
  void stop();

  std::string kind_;
  MakeProbe make_probe_;
  Shared<SamplerState> state_;
  SamplerSpools spools_;
  const ProbeContext* context_ = nullptr;  ///< During a run.
  Report report_;
  bool is_kept_ = false;
  std::unique_ptr<HelperProcess> process_;
  std::vector<std::unique_ptr<HelperProcess>> replaced_;  ///< They may have yet to die.
  int starts_ = 0;
  unsigned asked_ = 0;
  bool is_awaited_ = false;
  bool is_overdue_ = false;
  bool has_no_work_ = false;
  bool has_failed_to_start_ = false;
  std::optional<std::string> refusal_;
  Seconds cpu_time_;          ///< Of its processes that have ended.
  Seconds cpu_time_charged_;  ///< To earlier runs.
};

}  // namespace wattmark
