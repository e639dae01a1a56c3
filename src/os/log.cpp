#include "os/log.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "model/utc.hpp"
#include "os/clock.hpp"
#include "os/files.hpp"

// Each line is one write, with no buffer or lock, which would not survive the samplers' forks.

namespace wattmark {
namespace {

LogLevel console_level = LogLevel::warn;
std::function<void(std::string_view)> file_sink;

bool file_wants(LogLevel level) {
  return file_sink && console_level != LogLevel::off &&
         level >= std::min(console_level, LogLevel::info);
}

}  // namespace

void set_log_level(LogLevel level) {
  console_level = level;
}

LogLevel log_level() {
  return console_level;
}

void set_log_sink(std::function<void(std::string_view)> sink) {
  file_sink = std::move(sink);
}

void log_to_file(const std::string& path) {
  set_log_sink([path](std::string_view line) { AppendFile(path).append(line); });
}

bool Log::wanted(LogLevel level) {
  return level >= console_level || file_wants(level);
}

void Log::write(LogLevel level, std::string message) const {
  constexpr std::array kLevelNames{"trace", "debug", "info", "warning", "error", "off"};
  std::replace_if(
      message.begin(), message.end(), [](unsigned char c) { return c < ' '; }, ' ');
  const Seconds now = unix_time();
  const std::string line = strf("{}.{:03}Z {} [{}] {}\n", in_utc(now, "%Y-%m-%dT%H:%M:%S"),
                                static_cast<int>(std::fmod(now.value, 1) * 1000),
                                kLevelNames.at(static_cast<size_t>(level)), tag_, message);
  if (level >= console_level) write_all(STDERR_FILENO, line);
  if (file_wants(level)) file_sink(line);
}

}  // namespace wattmark
