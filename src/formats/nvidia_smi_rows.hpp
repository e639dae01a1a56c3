// The rows of an `nvidia-smi --query-gpu --format=csv` log, among whatever else the file holds.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/reading.hpp"
#include "text/csv.hpp"
#include "text/dates.hpp"
#include "text/lines.hpp"

namespace wattmark {

/// What a column holds.
struct SmiColumn {
  enum class Role { other, timestamp, value, reason, fact };
  Role role = Role::other;
  std::string name;  ///< Without its unit, and in nvidia-smi's long spelling.
  std::string unit;
  Channel channel = Channel::power;
  int preference = 0;  ///< Among columns of one channel, the lowest that has a value is used.
  uint64_t bit = 0;    ///< For a reason.

  static SmiColumn from_heading(std::string_view heading);
  /// Throws, with a suggestion, if a name looks like a misspelling of one that wattmark reads.
  static void check_spelling(const SmiColumn& column);
};

class SmiRows {
 public:
  /// `columns` stands in for a missing header.
  SmiRows(ByteSource source, const std::vector<std::string>& columns, DateOrder order);

  /// Moves to the next row. Throws, naming the line, on one that cannot be read with certainty.
  bool next();

  size_t line() const { return lines_.number(); }
  const Stamp& stamp() const { return stamp_; }
  std::string_view stamp_text() const { return cells_[stamp_column_]; }

  /// The row's values, with no time or device.
  Reading reading() const;
  /// What tells this row's GPU from the others, or nothing if no column does.
  std::string identity() const;
  /// The cell under a column of facts, or nothing if there is none or it is missing.
  std::string_view fact(std::string_view name) const;
  std::optional<double> fact_number(std::string_view name) const;

  bool saw_header() const { return !columns_.empty(); }
  /// Rows that were cut short.
  size_t skipped() const { return skipped_; }

 private:
  /// How to read a number that is in its column's own unit.
  struct FastPath {
    double scale = 1;
    double max_value = -1;
  };

  void try_header(std::string_view line);
  void use_columns(std::vector<SmiColumn> columns);
  bool is_complete_row();
  std::optional<double> number_in(size_t column) const;

  CsvReader lines_;
  StampReader stamps_;
  bool has_header_ = false;
  std::optional<char> separator_;
  std::vector<SmiColumn> columns_;
  std::vector<FastPath> fast_paths_;
  size_t stamp_column_ = 0;
  std::vector<size_t> identity_columns_;
  std::string plain_line_;
  std::vector<std::string_view> cells_;
  std::string previous_last_cell_;
  Stamp stamp_;
  size_t rows_ = 0;
  size_t skipped_ = 0;
};

}  // namespace wattmark
