#include "text/csv.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>

#include "model/error.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr size_t kMostCells = 1000;

constexpr bool is_visible(char c) {
  return c > ' ' && c <= '~';
}

size_t closing_quote(std::string_view line, size_t opening) {
  size_t at = line.find('"', opening + 1);
  while (at != std::string_view::npos && line.substr(at).starts_with("\"\"")) {
    at = line.find('"', at + 2);
  }
  return at;
}

std::string outside_quotes(std::string_view line) {
  std::string bare;
  for (size_t opening = 0; (opening = line.find('"')) != std::string_view::npos;) {
    const size_t closing = closing_quote(line, opening);
    if (closing == std::string_view::npos) break;
    bare += line.substr(0, opening);
    line.remove_prefix(closing + 1);
  }
  return bare += line;
}

void add_cell(std::string_view cell, std::vector<std::string_view>& cells) {
  if (cells.size() == kMostCells) throw Error("a row has more than {} columns", kMostCells);
  if (cell.starts_with(' ')) cell.remove_prefix(1);
  if (cell.empty() || !is_visible(cell.front()) || !is_visible(cell.back())) cell = trim(cell);
  cells.emplace_back(cell.data(), cell.size());
}

/// The top bit of each of the eight bytes from `at` that is `wanted`, the first byte lowest.
uint64_t matches_at(const char* at, char wanted) {
  static_assert(std::endian::native == std::endian::little);
  constexpr uint64_t kOnes = 0x0101010101010101;
  constexpr uint64_t kLow = kOnes * 0x7F;
  uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  word ^= kOnes * static_cast<unsigned char>(wanted);
  return ~(((word & kLow) + kLow) | word | kLow);
}

/// Cells are too short for a call of memchr each to pay.
void split_unquoted(std::string_view line, char separator, std::vector<std::string_view>& cells) {
  size_t begin = 0;
  const auto end_cell = [&](size_t end) {
    add_cell({line.data() + begin, end - begin}, cells);
    begin = end + 1;
  };
  size_t at = 0;
  for (; at + 8 <= line.size(); at += 8) {
    for (uint64_t found = matches_at(&line[at], separator); found != 0; found &= found - 1)
      end_cell(at + std::countr_zero(found) / 8);
  }
  for (; at < line.size(); ++at) {
    if (line[at] == separator) end_cell(at);
  }
  end_cell(line.size());
}

}  // namespace

[[gnu::flatten]] void split_cells(std::string_view line, char separator,
                                  std::vector<std::string_view>& cells) {
  cells.clear();
  if (line.find('"') == std::string_view::npos) return split_unquoted(line, separator, cells);
  while (true) {
    const size_t first = std::min(line.find_first_not_of(' '), line.size());
    const size_t closing =
        line.substr(first).starts_with('"') ? closing_quote(line, first) : std::string_view::npos;
    const bool quoted = closing != std::string_view::npos;
    const size_t end = line.find(separator, quoted ? closing : 0);
    const std::string_view whole = line.substr(0, end);
    const bool is_all_quoted = quoted && trim(whole.substr(closing + 1)).empty();
    add_cell(is_all_quoted ? line.substr(first + 1, closing - first - 1) : whole, cells);
    if (end == std::string_view::npos) return;
    line.remove_prefix(end + 1);
  }
}

char guess_separator(std::string_view line) {
  const std::string bare = outside_quotes(trim(line));
  // The comma comes last, because it is also a decimal mark.
  for (const char separator : {'\t', ';', '|'}) {
    if (bare.find(separator) != std::string::npos) return separator;
  }
  return ',';
}

}  // namespace wattmark
