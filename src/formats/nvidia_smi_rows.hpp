// The rows of an `nvidia-smi --query-gpu --format=csv` log, among whatever else the file holds.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/reading.hpp"
#include "text/csv.hpp"
#include "text/dates.hpp"
#include "text/lines.hpp"

namespace wattmark {

/// What a column holds.
struct SmiColumn {
  /// The names of the columns that a script has added.
  static constexpr std::string_view kHost = "(host)";
  static constexpr std::string_view kTask = "(task)";
  static constexpr std::string_view kMaybeIndex = "(maybe index)";
  static constexpr std::string_view kMaybeTimestamp = "(maybe timestamp)";

  enum class Role { other, timestamp, value, reason, fact, added };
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

/// What a row says about which GPU it is of. Any part may be empty.
struct SmiIdentity {
  std::string_view host;
  std::string_view task;  ///< A launcher's label, or a rank.
  std::string_view uuid;
  std::string_view index;
  std::string_view maybe_index;  ///< Under a heading, such as "gpu", that has other uses too.
  std::string_view bus;
  std::string_view serial;
};

class SmiRows {
 public:
  /// `columns` stands in for a missing header.
  SmiRows(ByteSource source, const std::vector<std::string>& columns, DateOrder order);

  /// Moves to the next row. Throws, naming the line, if the log's first rows cannot be read.
  bool next();

  size_t line() const { return lines_.number(); }
  const Stamp& stamp() const { return stamp_; }
  std::string_view stamp_text() const { return cells_[stamp_column_]; }

  /// The row's values, with no time or device. If a cell cannot be read, `fault` says which.
  Reading reading(std::string& fault) const;
  SmiIdentity identity() const;
  /// The cell under a column of facts, or nothing if there is none or it is missing.
  std::string_view fact(std::string_view name) const;
  std::optional<double> fact_number(std::string_view name) const;

  bool saw_header() const { return !columns_.empty(); }
  /// False if the columns' names were given instead.
  bool has_own_header() const { return has_header_; }
  /// How many headers came before the first rows: one for each nvidia-smi that writes the file.
  size_t leading_headers() const { return leading_headers_; }
  bool has_labels() const { return has_labels_; }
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
  std::optional<Stamp> read_stamp();
  bool is_complete_row();
  void read_other_line(std::string_view line);
  void doubt_first_rows(std::string why);
  std::optional<double> number_in(size_t column, std::string& fault) const;

  CsvReader lines_;
  StampReader stamps_;
  bool has_header_ = false;
  std::optional<char> separator_;
  std::vector<SmiColumn> columns_;
  std::vector<FastPath> fast_paths_;
  size_t stamp_column_ = 0;
  size_t index_column_ = 0;
  std::vector<std::pair<size_t, std::string_view SmiIdentity::*>> identity_columns_;
  bool has_named_columns_ = false;
  size_t leading_headers_ = 0;
  bool has_labels_ = false;
  std::string_view label_;
  std::vector<std::string> unknown_headings_;  ///< The last line before any known header.
  std::string first_doubt_;
  bool has_numeric_index_ = false;
  std::string plain_line_;
  std::vector<std::string_view> cells_;
  std::string previous_last_cell_;
  Stamp stamp_;
  size_t rows_ = 0;
  size_t skipped_ = 0;
  size_t doubts_ = 0;
};

}  // namespace wattmark
