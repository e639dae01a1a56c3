#include "serve/event_stream.hpp"

#include <algorithm>
#include <utility>

#include "model/error.hpp"

namespace wattmark::serving {

void EventStream::add(std::string_view bytes, const std::function<void(std::string_view)>& take) {
  while (!bytes.empty()) {
    if (std::exchange(follows_return_, false) && bytes[0] == '\n') {
      bytes.remove_prefix(1);
      continue;
    }
    const size_t end =
        std::ranges::find_if(bytes, [](char c) { return c == '\n' || c == '\r'; }) - bytes.begin();
    if (data_.size() + line_.size() + end > kLargestEvent)
      throw Error("an event of its stream is over {} MiB", kLargestEvent >> 20);
    line_ += bytes.substr(0, end);
    if (end == bytes.size()) return;
    follows_return_ = bytes[end] == '\r';
    bytes.remove_prefix(end + 1);
    read_line(line_, take);
    line_.clear();
  }
}

void EventStream::read_line(std::string_view line,
                            const std::function<void(std::string_view)>& take) {
  if (line.empty()) {
    if (!data_.empty()) take(data_);
    data_.clear();
  } else if (line.starts_with("data:")) {
    if (!data_.empty()) data_ += '\n';
    data_ += line.substr(line.starts_with("data: ") ? 6 : 5);
  } else if (line.starts_with("error:")) {
    // llama-server has reported errors in a field of this name.
    data_.assign("{\"error\":").append(line.substr(6)).append("}");
  }
}

}  // namespace wattmark::serving
