#include "model/utf8.hpp"

#include <array>
#include <bit>

namespace wattmark {

Character first_character(std::string_view text) {
  constexpr Character kInvalid{kReplacementCharacter, 1};
  constexpr std::array<char32_t, 5> kSmallest{0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(text[0]);
  const auto size = static_cast<size_t>(std::countl_one(lead));
  if (size == 0) return {lead, 1};
  if (size == 1 || size > 4 || size > text.size()) return kInvalid;
  char32_t point = lead & (0x7FU >> size);
  for (size_t i = 1; i < size; ++i) {
    if ((text[i] & 0xC0) != 0x80) return kInvalid;
    point = (point << 6) | (text[i] & 0x3F);
  }
  const bool is_surrogate = point >= 0xD800 && point <= 0xDFFF;
  if (point < kSmallest[size] || point > 0x10FFFF || is_surrogate) return kInvalid;
  return {point, size};
}

}  // namespace wattmark
