#include "text/csv.hpp"

#include <algorithm>

#include "model/error.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr size_t kMaxCells = 1000;
constexpr size_t kMaxLinesInRow = 50;
/// In order of preference. The comma comes last, because it is also a decimal mark.
constexpr std::string_view kSeparators = "\t;|,";

size_t closing_quote(std::string_view row, size_t opening) {
  size_t at = row.find('"', opening + 1);
  while (at != std::string_view::npos && row.substr(at).starts_with("\"\"")) {
    at = row.find('"', at + 2);
  }
  return at;
}

enum class Quotes { closed, open, stray };

/// Any separator counts as the edge of a cell, since the file's own is not yet known.
Quotes quotes_in(std::string_view row) {
  const auto is_edge = [&](size_t at) {
    return at == std::string_view::npos || contains(kSeparators, row.substr(at, 1));
  };
  for (size_t at = row.find('"'); at != std::string_view::npos; at = row.find('"', at + 1)) {
    if (!is_edge(row.substr(0, at).find_last_not_of(' '))) continue;
    at = closing_quote(row, at);
    if (at == std::string_view::npos) return Quotes::open;
    if (!is_edge(row.find_first_not_of(' ', at + 1))) return Quotes::stray;
  }
  return Quotes::closed;
}

}  // namespace

bool CsvReader::read_ahead() {
  const std::optional<std::string_view> line = lines_.next();
  if (line) ahead_.emplace_back(*line);
  return line.has_value();
}

std::optional<std::string_view> CsvReader::next() {
  number_ = lines_.number() - ahead_.size() + 1;
  if (ahead_.empty()) {
    const std::optional<std::string_view> line = lines_.next();
    if (!line || quotes_in(*line) != Quotes::open) return line;
    ahead_.emplace_back(*line);
  }
  row_ = ahead_.front();
  size_t used = 1;
  Quotes quotes = quotes_in(row_);
  while (quotes == Quotes::open && used < kMaxLinesInRow &&
         row_.size() < LineReader::kLongestLine && (used < ahead_.size() || read_ahead())) {
    row_.append(" ").append(ahead_[used++]);
    quotes = quotes_in(row_);
  }
  if (quotes != Quotes::closed) {
    row_ = ahead_.front();
    used = 1;
  }
  for (; used > 0; --used) ahead_.pop_front();
  return row_;
}

void split_cells(std::string_view row, char separator, std::vector<std::string_view>& cells) {
  cells.clear();
  while (true) {
    if (cells.size() == kMaxCells) throw Error("a row has more than {} columns", kMaxCells);
    const size_t first = std::min(row.find_first_not_of(' '), row.size());
    const size_t closing =
        row.substr(first).starts_with('"') ? closing_quote(row, first) : std::string_view::npos;
    const bool quoted = closing != std::string_view::npos;
    const size_t end = row.find(separator, quoted ? closing : 0);
    const std::string_view whole = row.substr(0, end);
    const bool is_all_quoted = quoted && trim(whole.substr(closing + 1)).empty();
    cells.push_back(trim(is_all_quoted ? row.substr(first + 1, closing - first - 1) : whole));
    if (end == std::string_view::npos) return;
    row.remove_prefix(end + 1);
  }
}

char guess_separator(std::string_view row) {
  std::string unquoted;
  row = trim(row);
  for (size_t opening = 0; (opening = row.find('"')) != std::string_view::npos;) {
    const size_t closing = closing_quote(row, opening);
    if (closing == std::string_view::npos) break;
    unquoted += row.substr(0, opening);
    row.remove_prefix(closing + 1);
  }
  const size_t best = kSeparators.find_first_of(unquoted.append(row));
  return best != std::string_view::npos ? kSeparators[best] : ',';
}

}  // namespace wattmark
