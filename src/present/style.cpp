#include "present/style.hpp"

#include <algorithm>
#include <array>
#include <clocale>
#include <cstdlib>
#include <cwchar>

#include "model/strf.hpp"
#include "model/utf8.hpp"
#include "os/environment.hpp"
#include "os/terminal.hpp"

namespace wattmark {
namespace {

bool locale_is_utf8() {
  for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    const std::string value = environment_variable(name).value_or("");
    if (value.empty()) continue;
    return value.find("UTF-8") != std::string::npos || value.find("utf8") != std::string::npos;
  }
  return false;
}

size_t columns_of(char32_t point) {
  if (point < 0x300) return 1;
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (utf8 == nullptr) return 1;
  const locale_t before = uselocale(utf8);
  const int columns = wcwidth(static_cast<wchar_t>(point));
  uselocale(before);
  return columns < 0 ? 1 : columns;
}

}  // namespace

Style Style::of(int descriptor) {
  Style style{.unicode = locale_is_utf8()};
  const long asked = std::strtol(environment_variable("COLUMNS").value_or("").c_str(), nullptr, 10);
  if (const auto size = terminal_size(descriptor)) {
    style.width = size->columns;
  } else if (asked > 0) {
    style.width = asked;
  } else if (is_terminal(descriptor)) {
    style.width = 80;
  }
  style.width = std::max<size_t>(style.width, 20);
  style.color = is_terminal(descriptor) && environment_variable("NO_COLOR").value_or("").empty() &&
                environment_variable("TERM") != "dumb";
  return style;
}

std::string Style::paint(Tone tone, std::string_view text) const {
  if (!color || tone == Tone::plain || text.empty()) return std::string(text);
  constexpr std::array kCodes{"0", "1", "2", "32", "1;33", "1;31"};
  return strf("\x1b[{}m{}\x1b[0m", kCodes.at(static_cast<size_t>(tone)), text);
}

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const Character next = first_character(text);
    if (next.point == '\n') {
      safe += "\\n";
    } else if (is_control(next.point) || (next.point == kReplacementCharacter && next.size == 1)) {
      for (const unsigned char byte : text.substr(0, next.size)) safe += strf("\\x{:02x}", byte);
    } else {
      safe += text.substr(0, next.size);
    }
    text.remove_prefix(next.size);
  }
  return safe;
}

size_t width_of(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) {
    const Character next = first_character(text);
    width += columns_of(next.point);
    text.remove_prefix(next.size);
  }
  return width;
}

std::string shortened(std::string_view text, size_t width) {
  if (width_of(text) <= width) return std::string(text);
  const std::string dots(std::min<size_t>(width, 3), '.');
  size_t size = 0;
  for (size_t used = dots.size(); size < text.size();) {
    const Character next = first_character(text.substr(size));
    used += columns_of(next.point);
    if (used > width) break;
    size += next.size;
  }
  return std::string(text.substr(0, size)) + dots;
}

std::vector<std::string> wrapped(std::string_view text, size_t width) {
  std::vector<std::string> lines(1);
  size_t used = 0;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(word.size() + 1, text.size()));
    if (used > 0 && used + 1 + width_of(word) > width) {
      lines.emplace_back();
      used = 0;
    }
    lines.back().append(used > 0 ? " " : "").append(word);
    used += width_of(word) + (used > 0 ? 1 : 0);
  }
  return lines;
}

std::string heading_text(const Style& style, std::string_view text) {
  return strf("\n{}\n", style.paint(Tone::strong, shortened(printable(text), style.width)));
}

std::string labelled_below(const Style& style, std::string_view label, std::string_view text) {
  const std::string indent(label.size() + 2, ' ');
  return strf("{}{}\n", indent,
              join(wrapped(printable(text), style.width - indent.size()), '\n' + indent));
}

std::string labelled(const Style& style, Tone tone, std::string_view label, std::string_view text) {
  const size_t indent = label.size() + 2;
  return strf(
      "{} {}\n", style.paint(tone, strf("{}:", label)),
      join(wrapped(printable(text), style.width - indent), '\n' + std::string(indent, ' ')));
}

}  // namespace wattmark
