#pragma once

#include <string>
#include <vector>

#include "present/style.hpp"

namespace wattmark {

/// Fits itself to the terminal: columns with nothing in them go, then long text is cut, and then
/// the least needed columns go.
class Table {
 public:
  enum class Kind { number, text, whole_text };
  struct Column {
    std::string heading;
    Kind kind = Kind::number;
    int need = 9;  ///< The lowest goes first.
  };

  explicit Table(std::vector<Column> columns) : columns_(std::move(columns)) {}

  /// Cells must be printable. "-" and "" count as nothing.
  void add(std::vector<std::string> cells) { rows_.push_back(std::move(cells)); }

  const std::vector<Column>& columns() const { return columns_; }
  const std::vector<std::vector<std::string>>& rows() const { return rows_; }
  Table without_empty_columns() const;

  std::string render(const Style& style) const;

 private:
  /// 0 for a column that is left out.
  std::vector<size_t> fit(size_t room) const;

  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace wattmark
