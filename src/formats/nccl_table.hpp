// The table that nccl-tests prints, and which collective it is of.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wattmark {

/// One message size, out of place.
struct NcclRow {
  double size = 0;
  std::string type;
  std::string operation;  ///< Empty if the collective reduces nothing.
  std::optional<double> root;
  std::optional<double> algorithm_bandwidth;
  std::optional<double> bus_bandwidth;
  /// Nothing if the results were not checked at all.
  std::optional<bool> checks_in_place;
  bool has_blank_operation = false;
};

struct NcclTable {
  std::vector<NcclRow> rows;
  std::vector<std::string> broken_rows;  ///< Such as "the row for 1024 bytes".
};

/// `text` runs from the line with the headings to the end of the rows. A row is printed in three
/// pieces, so NCCL's own log can land in the middle of one.
NcclTable read_nccl_table(std::string_view text);

/// For versions that do not name it: the collectives that could have printed this row, with
/// all_reduce first. `ranks` is 0 if it is not known.
std::vector<std::string_view> collectives_that_fit(const NcclRow& row, size_t ranks);

}  // namespace wattmark
