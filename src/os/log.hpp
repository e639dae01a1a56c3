// wattmark's own log. A line's tag is the folder that it came from.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "model/strf.hpp"

namespace wattmark {

enum class LogLevel { trace, debug, info, warn, error, off };

/// Sets what reaches standard error.
void set_log_level(LogLevel level);
LogLevel log_level();

/// Also gives each line to this, at `info` or the set level if that is more verbose. It may be
/// empty.
void set_log_sink(std::function<void(std::string_view)> sink);
/// A sink that appends to a file, for a process that may wait for a disk.
void log_to_file(const std::string& path);

class Log {
 public:
  constexpr explicit Log(std::string_view tag) : tag_(tag) {}

  template <class... Args>
  void operator()(LogLevel level, fmt::format_string<Args...> pattern, Args&&... arguments) const {
    if (wanted(level)) write(level, vstrf(pattern, fmt::make_format_args(arguments...)));
  }

 private:
  static bool wanted(LogLevel level);
  void write(LogLevel level, std::string message) const;

  std::string_view tag_;
};

}  // namespace wattmark
