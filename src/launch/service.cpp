#include "launch/service.hpp"

#include <csignal>

#include "formats/pattern.hpp"
#include "model/error.hpp"
#include "os/clock.hpp"
#include "os/filter.hpp"
#include "os/http.hpp"

namespace wattmark {
namespace {

/// Between SIGTERM and SIGKILL. A helper has one second left once wattmark has been killed.
constexpr Seconds kGracePeriod{0.8};

void run_until_closed(Command command, int output, const Descriptor& socket) {
  command.output = command.errors = output;
  command.has_own_session = true;
  const Spawned child = spawn(command);
  if (child.failure != 0) {
    write_all(output, describe_errno(child.failure));
    return;
  }
  bool has_ended = false;
  while (!has_ended && !wait_until_readable(socket.get(), Seconds(0.2)))
    has_ended = reap(child.pid).has_value();
  kill(-child.pid, SIGTERM);
  if (!has_ended) reap_within(child.pid, kGracePeriod);
  kill(-child.pid, SIGKILL);
}

/// A server that is still loading answers 503. One that wants a key, or lacks the page, is up.
bool is_up(const std::string& url) {
  const int status = http_status_of(url);
  return status != 0 && status < 500;
}

}  // namespace

RunningService::RunningService(const ServiceCommand& service, const Named<std::string>& environment,
                               int output)
    : service_(service),
      process_("wm-service",
               [&](const Descriptor& socket) {
                 run_until_closed({service.command, environment}, output, socket);
               },
               {output}) {}

RunningService::~RunningService() {
  process_.socket.close();
  process_.stop(kGracePeriod * 3);
}

void RunningService::await_ready(const std::function<bool()>& is_interrupted,
                                 const std::function<std::string(bool)>& read_output) const {
  const Seconds deadline = boot_time() + service_.timeout;
  while (!is_interrupted()) {
    const bool has_ended = wait_until_readable(process_.socket.get(), Seconds(0.05));
    const std::string output = read_output(has_ended);
    if (has_ended)
      throw Error("its service, {}, ended before it was ready: {}", service_.command[0],
                  last_line(output));
    const bool has_printed = service_.ready_when.empty() || find_in(output, service_.ready_when);
    if (has_printed && (service_.ready_url.empty() || is_up(service_.ready_url))) return;
    if (boot_time() <= deadline) continue;
    throw Error("its service {} in {:g} s",
                has_printed ? "was not ready at " + without_secrets(service_.ready_url)
                            : "printed nothing that matches ready_when",
                service_.timeout.value);
  }
}

}  // namespace wattmark
