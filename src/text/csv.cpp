#include "text/csv.hpp"

#include <algorithm>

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

}  // namespace

void split_cells(std::string_view line, char separator, std::vector<std::string_view>& cells) {
  cells.clear();
  while (true) {
    if (cells.size() == kMostCells) throw Error("a row has more than {} columns", kMostCells);
    const size_t first = std::min(line.find_first_not_of(' '), line.size());
    const size_t closing =
        line.substr(first).starts_with('"') ? closing_quote(line, first) : std::string_view::npos;
    const bool quoted = closing != std::string_view::npos;
    const size_t end = line.find(separator, quoted ? closing : first);
    const std::string_view cell = quoted ? line.substr(first + 1, closing - first - 1)
                                         : line.substr(0, end).substr(std::min(first, end));
    const bool is_bare = !cell.empty() && is_visible(cell.front()) && is_visible(cell.back());
    cells.push_back(is_bare ? cell : trim(cell));
    if (end == std::string_view::npos) return;
    line.remove_prefix(end + 1);
  }
}

char guess_separator(std::string_view line) {
  // The comma comes last, because it is also a decimal mark.
  std::vector<std::string_view> cells;
  for (const char separator : {'\t', ';', '|'}) {
    split_cells(trim(line), separator, cells);
    if (cells.size() > 1) return separator;
  }
  return ',';
}

}  // namespace wattmark
