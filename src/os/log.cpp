#include "os/log.hpp"

#include <spdlog/details/log_msg.h>
#include <spdlog/pattern_formatter.h>
#include <unistd.h>

#include <algorithm>

#include "os/descriptor.hpp"

// spdlog lays the lines out, and we write them. Its sinks buffer and lock, and neither survives the
// forks that make the samplers.

namespace wattmark {
namespace {

LogLevel console_level = LogLevel::warn;
int file = -1;

bool file_wants(LogLevel level) {
  return file >= 0 && console_level != LogLevel::off &&
         level >= std::min(console_level, LogLevel::info);
}

}  // namespace

void set_log_level(LogLevel level) {
  console_level = level;
}

LogLevel log_level() {
  return console_level;
}

void set_log_file(int descriptor) {
  file = descriptor;
}

int log_file() {
  return file;
}

bool Log::wanted(LogLevel level) {
  return level >= console_level || file_wants(level);
}

void Log::write(LogLevel level, std::string message) const {
  thread_local spdlog::pattern_formatter layout("%Y-%m-%dT%H:%M:%S.%eZ %l [%n] %v",
                                                spdlog::pattern_time_type::utc);
  std::replace_if(
      message.begin(), message.end(), [](unsigned char c) { return c < ' '; }, ' ');
  const spdlog::details::log_msg record({tag_.data(), tag_.size()},
                                        static_cast<spdlog::level::level_enum>(level), message);
  spdlog::memory_buf_t line;
  layout.format(record, line);
  if (level >= console_level) write_all(STDERR_FILENO, {line.data(), line.size()});
  if (file_wants(level)) write_all(file, {line.data(), line.size()});
}

}  // namespace wattmark
