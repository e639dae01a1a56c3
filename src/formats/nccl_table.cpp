#include "formats/nccl_table.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "formats/pattern.hpp"
#include "model/lists.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

/// Where the cells are, counted from the one after the type.
struct NcclColumns {
  explicit NcclColumns(const std::vector<std::string_view>& headings) {
    const auto position = [&](std::string_view name) {
      return std::ranges::find(headings, name) - headings.begin() - 3;
    };
    bus_bandwidth = position("busbw");
    count = position("timestamp");
    has_operation = is_in("redop", headings) || is_in("op", headings);
    has_root = is_in("root", headings);
  }

  bool has_bandwidths() const { return bus_bandwidth >= 2 && bus_bandwidth < count; }

  ptrdiff_t bus_bandwidth = 0;
  ptrdiff_t count = 0;
  bool has_operation = false;
  bool has_root = false;
};

/// Appends the cells that a line starts with. Foreign text may be joined to the last of them.
void append_cells(std::string_view line, bool is_first_line, std::vector<std::string_view>& cells) {
  static const Pattern joined(
      R"(\A(N/A|sum|prod|min|max|avg|mulsum|none|-?\d+(?:\.\d+)?(?:e[+-]\d+)?)(?:(\z)|[A-Za-z\[]))");
  static const Pattern tag(R"(\A\[\d+,\d+\]<stdout>:\z)");
  const size_t before = cells.size();
  for (const std::string_view word : words_of(line)) {
    if (parse_number(word)) {
      cells.push_back(word);
      continue;
    }
    const Match match = joined.first(word);
    if (!match) return;
    const std::string_view more = word.substr(match.groups[1].size());
    // A log line starts with a host's name, which may start like a cell.
    if (!is_first_line && cells.size() == before && !more.empty()) return;
    cells.push_back(match.groups[1]);
    // Open MPI puts its tag before each piece of a line.
    if (!more.empty() && !tag.first(more)) return;
  }
}

/// `text` runs from the end of the row's type to the next row, and loses the lines that are used.
std::optional<NcclRow> read_size_row(const Match& start, std::string_view& text,
                                     const NcclColumns& columns) {
  std::vector<std::string_view> cells;
  const auto count = [&] { return static_cast<ptrdiff_t>(cells.size()); };
  const auto take_line = [&] {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    return line;
  };
  append_cells(take_line(), true, cells);
  // Collectives that reduce nothing may leave that cell blank.
  if (columns.has_operation && (cells.empty() || parse_number(cells[0])))
    cells.insert(cells.begin(), "");
  if (columns.has_operation && columns.has_root && cells.size() > 1 && contains(cells[1], "."))
    cells.insert(cells.begin() + 1, "");
  while (!text.empty() && count() < columns.count) {
    append_cells(take_line(), false, cells);
    // A number that was split in two gives too many cells.
    if (count() > columns.count) return std::nullopt;
  }
  // The last of too few cells may be cut short.
  const bool has_enough = count() >= std::min(columns.count, columns.bus_bandwidth + 2);
  // A size that has lost its first digits is less than the count of elements.
  if (!columns.has_bandwidths() || !has_enough || start.number(1) < start.number(2))
    return std::nullopt;
  NcclRow row{.size = start.number(1).value_or(0),
              .type = start.text(3),
              .algorithm_bandwidth = parse_number(cells[columns.bus_bandwidth - 1]),
              .bus_bandwidth = parse_number(cells[columns.bus_bandwidth])};
  if (columns.has_operation && cells[0] != "none") row.operation = cells[0];
  row.has_blank_operation = columns.has_operation && cells[0].empty();
  if (columns.has_root) row.root = parse_number(cells[columns.has_operation ? 1 : 0]);
  if (const ptrdiff_t wrong = columns.bus_bandwidth + 1;
      count() == wrong + 5 && cells[wrong] != "N/A")
    row.checks_in_place = cells.back() != "N/A";
  return row.bus_bandwidth ? std::optional(row) : std::nullopt;
}

/// Bus bandwidth over algorithm bandwidth, for n ranks. From nccl-tests' doc/PERFORMANCE.md.
enum class BusFactor {
  one,
  all_but_one,       ///< (n - 1) / n
  twice_all_but_one  ///< 2 (n - 1) / n
};

struct Collective {
  std::string_view name;
  BusFactor factor;
  std::optional<bool> reduces;  ///< Whether it prints an operation. Nothing if versions differ.
  bool has_root = false;
  bool checks_in_place = true;
};

constexpr auto kCollectives = std::to_array<Collective>({
    {"all_reduce", BusFactor::twice_all_but_one, true},
    {"reduce_scatter", BusFactor::all_but_one, true},
    {"reduce", BusFactor::one, true, true},
    {"broadcast", BusFactor::one, false, true},
    {"gather", BusFactor::all_but_one, false, true},
    {"scatter", BusFactor::all_but_one, false, true},
    {"all_gather", BusFactor::all_but_one, false},
    {"hypercube", BusFactor::one, false},
    {"alltoall", BusFactor::all_but_one, false, false, false},
    {"sendrecv", BusFactor::one, std::nullopt, false, false},
});

/// The ranks may have been split into groups, so only the factor's side of 1 is relied on.
bool fits_factor(BusFactor factor, const NcclRow& row, size_t ranks) {
  const double algorithm = row.algorithm_bandwidth.value_or(0);
  const double bus = row.bus_bandwidth.value_or(0);
  if (ranks == 1 || algorithm < 0.1 || bus == 0) return true;
  // Each is printed with two decimals, or six characters.
  const double rounding = 0.011 + algorithm / 5000;
  if (bus > algorithm + rounding) return factor == BusFactor::twice_all_but_one;
  if (bus < algorithm - rounding) return factor == BusFactor::all_but_one;
  if (factor == BusFactor::twice_all_but_one) return ranks <= 2;
  return factor == BusFactor::one || algorithm < 2 * rounding * static_cast<double>(ranks);
}

}  // namespace

NcclTable read_nccl_table(std::string_view text) {
  // A launcher's label or another rank's log may come first on the line.
  static const Pattern start(
      R"((?:^|[ \t:])(\d+)[ \t]+(\d+)[ \t]+(u?int\d+|half|b?float\d*|double|f8e\dm\d))");
  static const Pattern end_of_row(R"(\d\.\d\d +\d+\.\d\d +(?:\d+|N/A|\de[+-]\d+) *$)");
  const NcclColumns columns(words_of(text.substr(0, text.find('\n'))));
  NcclTable table;
  for (const std::string_view section : start.sections(text)) {
    const Match match = start.first(section);
    std::string_view rest = section.substr(match.groups[0].size());
    if (auto row = read_size_row(match, rest, columns)) {
      table.rows.push_back(std::move(*row));
      if (end_of_row.first(rest))
        table.broken_rows.push_back("the row after " + match.text(1) + " bytes");
    } else {
      table.broken_rows.push_back("the row for " + match.text(1) + " bytes");
    }
  }
  return table;
}

std::vector<std::string_view> collectives_that_fit(const NcclRow& row, size_t ranks) {
  const bool reduces = !row.operation.empty();
  std::vector<std::string_view> names;
  for (const Collective& each : kCollectives) {
    // Before every table had a root, only alltoall had a column for an operation and left it blank.
    if (!row.root && (each.name == "alltoall") != row.has_blank_operation) continue;
    if (each.reduces.value_or(reduces) == reduces && each.has_root == (row.root >= 0.0) &&
        row.checks_in_place.value_or(each.checks_in_place) == each.checks_in_place &&
        fits_factor(each.factor, row, ranks))
      names.push_back(each.name);
  }
  return names;
}

}  // namespace wattmark
