#include "cluster/wire.hpp"

#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <utility>

namespace wattmark {

std::string encoded(const Message& message) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string line(kWireMark);
  for (const std::string& field : message) {
    line += ' ';
    for (const unsigned char c : field) {
      if (c > ' ' && c <= '~' && c != '%') {
        line += static_cast<char>(c);
      } else {
        line.append({'%', kDigits[c >> 4], kDigits[c & 15]});
      }
    }
  }
  // It marks where an empty last field ends.
  return line + " .\n";
}

bool Inbox::fill(int descriptor) {
  constexpr size_t kBlock = size_t{1} << 16;
  constexpr size_t kLongestLine = size_t{16} << 20;
  bytes_.erase(0, std::exchange(taken_, 0));
  if (bytes_.size() > kLongestLine) bytes_.clear();
  std::string block(kBlock, '\0');
  const ssize_t count = read(descriptor, block.data(), block.size());
  bytes_.append(block, 0, std::max<ssize_t>(count, 0));
  return count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR));
}

std::optional<Message> Inbox::next() {
  for (size_t end = 0; (end = bytes_.find('\n', taken_)) != std::string::npos;) {
    std::string_view line = std::string_view(bytes_).substr(taken_, end - taken_);
    taken_ = end + 1;
    const size_t mark = line.find(kWireMark);
    if (mark == std::string_view::npos || !line.ends_with(" .") ||
        line.size() < mark + kWireMark.size() + 3)
      continue;
    line = line.substr(mark + kWireMark.size(), line.size() - mark - kWireMark.size() - 2);
    Message message;
    for (size_t i = 0; i < line.size(); ++i) {
      auto c = static_cast<unsigned char>(line[i]);
      if (c == ' ' || message.empty()) {
        message.emplace_back();
        continue;
      }
      if (c == '%' && i + 2 < line.size()) {
        std::from_chars(&line[i + 1], &line[i + 2] + 1, c, 16);
        i += 2;
      }
      message.back() += static_cast<char>(c);
    }
    return message;
  }
  return std::nullopt;
}

}  // namespace wattmark
