// Keeps a few lines at the bottom of a terminal while other output scrolls above them.
//
// It narrows the terminal's scrolling region. Erasing and redrawing around the workload's output
// would need to know where the cursor is, which is lost as soon as the user types, a progress bar
// moves up, or the next program in a pipeline prints. Each function returns the bytes to write.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "os/terminal.hpp"

namespace wattmark {

class StatusRegion {
 public:
  /// Gives the whole screen back, whatever state it is in.
  static constexpr std::string_view kReset = "\0337\033[r\0338\033[J";

  /// Follows output that is about to be written, and returns what must be written before it.
  std::string before_output(std::string_view output);

  /// False in the middle of an escape sequence or a character, and for good once the workload has
  /// shown that it manages the screen itself.
  bool can_draw() const {
    return state_ == State::ground && continuation_bytes_ == 0 && !has_yielded_;
  }

  std::string draw(const std::vector<std::string>& lines, TerminalSize size);

  /// Erases the lines, if they are there.
  std::string release(TerminalSize size);

 private:
  enum class State { ground, escape, control_sequence, string };

  /// Returns whether the byte completes a sequence that conflicts with ours.
  bool follow(unsigned char byte);

  State state_ = State::ground;
  int continuation_bytes_ = 0;
  /// Not a string, since processes share this.
  std::array<char, 16> parameters_{};
  size_t parameters_size_ = 0;
  bool has_yielded_ = false;
  size_t height_ = 0;
  TerminalSize size_;
};

}  // namespace wattmark
