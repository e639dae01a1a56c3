#include "launch/service.hpp"

#include <csignal>

#include "formats/pattern.hpp"
#include "model/error.hpp"
#include "os/clock.hpp"
#include "os/filter.hpp"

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
    if (service_.ready_when.empty() || find_in(output, service_.ready_when)) return;
    if (boot_time() > deadline)
      throw Error("its service printed nothing that matches ready_when in {:g} s",
                  service_.timeout.value);
  }
}

}  // namespace wattmark
