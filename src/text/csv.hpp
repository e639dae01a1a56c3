#pragma once

#include <string_view>
#include <vector>

namespace wattmark {

/// Replaces `cells` with the trimmed cells of one line. A cell in double quotes may hold the
/// separator; the quotes around it are dropped, and doubled quotes inside it are left doubled.
/// A cell with more after its closing quote is kept whole, so that "1"50 is never taken for 1.
void split_cells(std::string_view line, char separator, std::vector<std::string_view>& cells);

/// Which of tab, semicolon, bar and comma separates the cells of this line.
char guess_separator(std::string_view line);

}  // namespace wattmark
