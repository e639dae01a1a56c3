// Server-sent events, from bytes that may be cut anywhere.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace wattmark::serving {

class EventStream {
 public:
  static constexpr size_t kLargestEvent = size_t{1} << 20;

  /// Calls `take` with the data of each event that these bytes complete. Throws if an event is too
  /// large.
  void add(std::string_view bytes, const std::function<void(std::string_view)>& take);

 private:
  void read_line(std::string_view line, const std::function<void(std::string_view)>& take);

  std::string line_;  ///< The start of a line that has not ended.
  std::string data_;
  bool follows_return_ = false;
};

}  // namespace wattmark::serving
