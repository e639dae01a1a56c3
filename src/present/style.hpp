// Text for a terminal: how wide it is, and what it may contain.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wattmark {

enum class Tone { plain, strong, faint, good, warning, bad };

struct Style {
  size_t width = 10000;  ///< Lines that go to a pipe or a file are not folded.
  bool color = false;
  bool unicode = false;

  /// From the descriptor, NO_COLOR, TERM, COLUMNS and the locale.
  static Style of(int descriptor);

  std::string paint(Tone tone, std::string_view text) const;
};

/// Users' text with control characters and invalid UTF-8 spelled out, so it cannot act on a
/// terminal.
std::string printable(std::string_view text);

/// In columns, for printable text.
size_t width_of(std::string_view text);

/// Ends with "..." if it had to be cut.
std::string shortened(std::string_view text, size_t width);

/// Breaks at spaces. A word longer than a line is left whole, so that a path can still be copied.
std::vector<std::string> wrapped(std::string_view text, size_t width);

/// In bold, after a blank line.
std::string heading_text(const Style& style, std::string_view text);

/// "label: text", with the text's further lines under its first.
std::string labelled(const Style& style, Tone tone, std::string_view label, std::string_view text);
/// More text to go under that.
std::string labelled_below(const Style& style, std::string_view label, std::string_view text);

}  // namespace wattmark
