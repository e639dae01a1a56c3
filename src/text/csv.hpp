// CSV as users have it: among titles and log lines, with any separator and with stray quotes.
// The libraries at hand want one well-formed table, or cannot read a line break in a cell.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "text/lines.hpp"

namespace wattmark {

/// Reads a file row by row. A row is one line, unless a quoted cell holds line breaks, which then
/// become spaces. A quote that never closes properly is plain text, and joins no lines.
class CsvReader {
 public:
  explicit CsvReader(LineReader lines) : lines_(std::move(lines)) {}

  /// Valid until the next call. Throws on a line that is too long.
  std::optional<std::string_view> next();

  /// The line on which the last row began, from 1.
  size_t number() const { return number_; }
  /// How many lines the last row took up.
  size_t line_count() const { return lines_.number() - ahead_.size() - number_ + 1; }
  /// False if the file ended in the middle of the last row.
  bool line_was_ended() const { return !ahead_.empty() || lines_.line_was_ended(); }

 private:
  bool read_ahead();

  LineReader lines_;
  std::deque<std::string> ahead_;  ///< Lines that have been read and are in no row yet.
  std::string row_;
  size_t number_ = 0;
};

/// Replaces `cells` with the trimmed cells of one row. A cell in double quotes may hold the
/// separator; the quotes around it are dropped, and doubled quotes inside it are left doubled.
/// A cell with more after its closing quote is kept whole, so that "1"50 is never taken for 1.
void split_cells(std::string_view row, char separator, std::vector<std::string_view>& cells);

/// Which of tab, semicolon, bar and comma separates the cells of this row.
char guess_separator(std::string_view row);

}  // namespace wattmark
