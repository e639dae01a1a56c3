#include "os/filter.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <csignal>

#include "model/error.hpp"
#include "os/files.hpp"
#include "os/process.hpp"

namespace wattmark {
namespace {

std::string content_of(const Descriptor& file) {
  std::string bytes(std::max<off_t>(lseek(file.get(), 0, SEEK_END), 0), '\0');
  bytes.resize(read_at(file, "a program's output", bytes.data(), bytes.size(), 0));
  return bytes;
}

}  // namespace

std::string filter_through(const std::vector<std::string>& program, std::string_view input,
                           Seconds patience) {
  // Files in memory, unlike pipes, never fill.
  const Descriptor in(memfd_create("input", MFD_CLOEXEC));
  const Descriptor out(memfd_create("output", MFD_CLOEXEC));
  const Descriptor errors(memfd_create("errors", MFD_CLOEXEC));
  int failure = write_all(in.get(), input);
  lseek(in.get(), 0, SEEK_SET);
  Spawned child;
  if (failure == 0) {
    child = spawn({.arguments = program,
                   .input = in.get(),
                   .output = out.get(),
                   .errors = errors.get(),
                   .ends_with_us = true});
    failure = child.failure;
  }
  if (failure != 0) throw Error("cannot run {}: {}", program[0], describe_errno(failure));
  const std::optional<Exit> exit = reap_within(child.pid, patience);
  if (!exit) {
    kill(child.pid, SIGKILL);
    reap_within(child.pid, Seconds(1));
    throw Error("{} did not finish in {} s", program[0], patience.value);
  }
  if (exit->code == 0) return content_of(out);
  std::string words = content_of(errors);
  words.erase(words.find_last_not_of(" \n") + 1);
  throw Error("{} failed: {}", program[0], words.substr(words.rfind('\n') + 1));
}

}  // namespace wattmark
