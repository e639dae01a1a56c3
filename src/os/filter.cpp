#include "os/filter.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <csignal>

#include "model/error.hpp"
#include "os/clock.hpp"
#include "os/files.hpp"

namespace wattmark {
namespace {

std::string content_of(const Descriptor& file) {
  return read_range(file, "a program's output", 0, seek_to_end(file));
}

std::optional<Exit> reap_unless_cancelled(int pid, Seconds timeout, int cancel) {
  for (const Seconds deadline = boot_time() + timeout; boot_time() < deadline;) {
    if (std::optional<Exit> exit = reap_within(pid, Seconds(0.05))) return exit;
    if (wait_until_readable(cancel, Seconds(0))) break;
  }
  kill(-pid, SIGTERM);
  return reap_within(pid, Seconds(2));
}

}  // namespace

ProgramResult run_program(Command command, Seconds timeout, std::string_view input, int cancel) {
  // Files in memory, unlike pipes, never fill up and block the program.
  const Descriptor in(memfd_create("input", MFD_CLOEXEC));
  const Descriptor out(memfd_create("output", MFD_CLOEXEC));
  const Descriptor errors(memfd_create("errors", MFD_CLOEXEC));
  Spawned child{.failure = write_all(in.get(), input)};
  lseek(in.get(), 0, SEEK_SET);
  command.input = in.get();
  if (command.output < 0) command.output = out.get();
  if (command.errors < 0) command.errors = errors.get();
  command.ends_with_us = command.has_own_session = true;
  if (child.failure == 0) child = spawn(command);
  if (child.failure != 0) return {.errors = "it cannot be run: " + describe_errno(child.failure)};
  const std::optional<Exit> exit = cancel < 0 ? reap_within(child.pid, timeout)
                                              : reap_unless_cancelled(child.pid, timeout, cancel);
  if (exit) return {exit->code == 0, content_of(out), content_of(errors), exit->code};
  kill(-child.pid, SIGKILL);
  reap_within(child.pid, Seconds(1));
  return {.errors = strf("it did not finish in {} s", timeout.value), .timed_out = true};
}

std::string last_line(std::string text) {
  text.erase(text.find_last_not_of(" \r\n") + 1);
  return text.substr(text.rfind('\n') + 1);
}

std::string filter_through(const std::vector<std::string>& program, std::string_view input,
                           Seconds timeout) {
  ProgramResult result = run_program({.arguments = program}, timeout, input);
  if (!result.succeeded) throw Error("{} failed: {}", program[0], last_line(result.errors));
  return std::move(result.output);
}

}  // namespace wattmark
