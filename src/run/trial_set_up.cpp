#include "run/trial_set_up.hpp"

#include <poll.h>

#include "model/error.hpp"
#include "model/utc.hpp"
#include "os/filter.hpp"
#include "os/signals.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

/// No signal shortens the wait for a clean-up, so it has to end.
constexpr Seconds kLongestCleanup{300};
constexpr std::string_view kSucceeded = "ok";

std::string outcome_of_step(const std::vector<std::string>& command, Seconds timeout, int cancel) {
  if (command.empty()) return std::string(kSucceeded);
  const ProgramResult result = run_program({.arguments = command}, timeout, "", cancel);
  if (result.succeeded) return std::string(kSucceeded);
  if (result.timed_out) return result.errors;
  // nvidia-smi gives its reason on standard output, and then ends with a line that has none.
  const std::string output = without_escapes(result.errors.empty() ? result.output : result.errors);
  std::string end = join(
      transformed(words_of(output), [](std::string_view word) { return std::string(word); }), " ");
  if (end.size() > 300) end = "..." + end.substr(end.size() - 300);
  return strf("{}{}{}",
              result.exit_code ? strf("exit status {}", *result.exit_code) : "it was killed",
              end.empty() ? "" : ": ", end);
}

}  // namespace

TrialSetUp::TrialSetUp(const std::vector<std::string>& prepare,
                       const std::vector<std::string>& cleanup) {
  if (prepare.empty() && cleanup.empty()) return;
  const auto body = [&](const Descriptor& socket) {
    enter_own_session();
    // A daemon that `prepare` starts is no part of the job.
    adopt_orphans();
    send_message(socket, outcome_of_step(prepare, kYear, socket.get()));
    while (!wait_until_readable(socket.get(), kDay)) {
    }
    // To close a socket with a message unread would lose the reply.
    receive_message(socket);
    send_message(socket, outcome_of_step(cleanup, kLongestCleanup, -1));
  };
  helper_.emplace("wm-prepare", body, std::vector<int>(), HelperProcess::Life::outlives_us);
  if (const int error = helper_->start_error(); error != 0)
    throw Error("cannot start a process for --prepare and --cleanup: {}", describe_errno(error));
}

std::optional<std::string> TrialSetUp::next_reply() {
  std::optional<std::string> reply;
  while (helper_ && !(reply = receive_message(helper_->socket)))
    wait_until_readable(helper_->socket.get(), kDay);
  if (reply == "") return "the process that runs it was killed";
  return reply == kSucceeded ? std::nullopt : reply;
}

std::optional<std::string> TrialSetUp::await_prepare(int signals,
                                                     const std::function<bool()>& is_interrupted) {
  while (helper_) {
    std::array<pollfd, 2> watched{{{helper_->socket.get(), POLLIN}, {signals, POLLIN}}};
    wait_for_any(watched.data(), watched.size(), std::nullopt);
    if (is_interrupted()) return "it was interrupted";
    if (watched[0].revents != 0) break;
  }
  is_prepared_ = true;
  return next_reply();
}

std::optional<std::string> TrialSetUp::clean_up() {
  if (!helper_) return std::nullopt;
  // Any daemon that is left must not become our child, or the next trial would count it.
  adopt_orphans(false);
  send_message(helper_->socket, "clean up");
  if (!is_prepared_) next_reply();
  std::optional<std::string> failure = next_reply();
  helper_->await_exit(Seconds(5));
  helper_.reset();
  return failure;
}

}  // namespace wattmark
