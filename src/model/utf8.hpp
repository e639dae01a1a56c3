#pragma once

#include <string_view>

namespace wattmark {

inline constexpr char32_t kReplacementCharacter = 0xFFFD;

struct Character {
  char32_t point;
  size_t size;
};

/// Requires a byte. One that starts no valid character gives kReplacementCharacter.
Character first_character(std::string_view text);

/// Characters that act on a terminal, reorder the text around them, or are not allowed in XML.
constexpr bool is_control(char32_t point) {
  return point < 0x20 || (point >= 0x7F && point < 0xA0) || (point >= 0x202A && point <= 0x202E) ||
         (point >= 0x2066 && point <= 0x2069) || point == 0xFFFE || point == 0xFFFF;
}

}  // namespace wattmark
