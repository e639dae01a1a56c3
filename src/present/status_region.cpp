#include "present/status_region.hpp"

#include <algorithm>
#include <utility>

#include "model/lists.hpp"
#include "model/strf.hpp"

namespace wattmark {

bool StatusRegion::follow(unsigned char byte) {
  if (byte == '\033') {
    state_ = State::escape;
    continuation_bytes_ = 0;
    parameters_size_ = 0;
    return false;
  }
  switch (state_) {
    case State::ground: {
      const int ones = std::countl_one(byte);
      continuation_bytes_ =
          ones == 1 ? std::max(continuation_bytes_ - 1, 0) : std::max(ones - 1, 0);
      return false;
    }
    case State::escape:
      if (byte >= ' ' && byte < '0') return false;
      state_ = byte == '[' ? State::control_sequence : State::ground;
      if (byte == ']' || byte == 'P' || byte == '_') state_ = State::string;
      // ESC 7 saves the cursor. The terminal can hold only one saved position, and we use it.
      return byte == '7';
    case State::control_sequence:
      if (byte < '@') {
        if (parameters_size_ < parameters_.size())
          parameters_.at(parameters_size_++) = static_cast<char>(byte);
        return false;
      }
      state_ = State::ground;
      // A scrolling region, a saved cursor, or the alternate screen.
      return byte == 'r' || byte == 's' ||
             (byte == 'h' && is_in(std::string_view(parameters_.data(), parameters_size_),
                                   std::array{"?1049", "?1047", "?47"}));
    case State::string:
      if (byte == '\a') state_ = State::ground;
      return false;
  }
  return false;
}

std::string StatusRegion::before_output(std::string_view output) {
  if (has_yielded_) return "";
  const bool was_between_sequences = can_draw();
  for (const char byte : output) has_yielded_ = follow(byte) || has_yielded_;
  return has_yielded_ && was_between_sequences ? release(size_) : "";
}

std::string StatusRegion::draw(const std::vector<std::string>& lines, TerminalSize size) {
  std::string out;
  if (lines.size() != height_ || size != size_) {
    out = release(size);
    height_ = lines.size();
    size_ = size;
    // Down and up again, which scrolls only as far as is needed and keeps the column.
    for (size_t i = 0; i < height_; ++i) out += "\033D";
    out += strf("\033[{}A", height_);
  }
  size_t row = size.rows - height_;
  out += strf("\0337\033[1;{}r\033[0m", row);
  for (const std::string& line : lines) out += strf("\033[{};1H{}\033[K", ++row, line);
  return out + "\0338";
}

std::string StatusRegion::release(TerminalSize size) {
  const size_t height = std::exchange(height_, 0);
  if (height == 0) return "";
  // After a resize, all that is known of the lines is that they are below the cursor.
  if (size != size_) return std::string(kReset);
  return strf("\0337\033[r\033[{};1H\033[0m\033[J\0338", size.rows - height + 1);
}

}  // namespace wattmark
