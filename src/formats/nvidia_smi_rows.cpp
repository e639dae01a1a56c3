#include "formats/nvidia_smi_rows.hpp"

#include <algorithm>
#include <charconv>

#include "model/error.hpp"
#include "model/lists.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

using Role = SmiColumn::Role;

/// No card draws more. Drivers print such values, like 4294967.29 W, for a failed reading.
constexpr double kMaxWatts = 10000;

bool starts_with_digit(std::string_view cell) {
  return !cell.empty() && is_digit(cell[0]);
}

bool is_missing(std::string_view cell) {
  static constexpr auto kMissing = std::to_array<std::string_view>(
      {"", "n/a", "#n/a", "na", "-", "nan", "null", "err!", "not supported", "unknown error"});
  return !starts_with_digit(cell) && (cell.starts_with('[') || is_in(lower_case(cell), kMissing));
}

struct Unit {
  std::string_view name;
  char dimension;
  double scale;
};

const Unit* unit_named(std::string_view name) {
  static constexpr auto kUnits = std::to_array<Unit>({
      {"W", 'p', 1},
      {"%", '%', 1},
      {"MiB", 'b', kMebibyte},
      {"MHz", 'f', 1e6},
      {"C", 'c', 1},
      {"", ' ', 1},
      {"us", 't', 1e-6},
      {"w", 'p', 1},
      {"mW", 'p', 1e-3},
      {"kW", 'p', 1e3},
      {"mib", 'b', kMebibyte},
      {"MIB", 'b', kMebibyte},
      {"mhz", 'f', 1e6},
      {"MHZ", 'f', 1e6},
      {"GHz", 'f', 1e9},
      {"GiB", 'b', kMebibyte * 1024},
      {"US", 't', 1e-6},
      {"\u00B0C", 'c', 1},
  });
  const auto* found = std::ranges::find(kUnits, name, &Unit::name);
  return found != kUnits.end() ? found : nullptr;
}

size_t decimals_in(std::string_view number) {
  const size_t mark = number.find_last_of(".,");
  return mark == std::string_view::npos ? 0 : number.size() - mark;
}

}  // namespace

SmiRows::SmiRows(ByteSource source, const std::vector<std::string>& columns, DateOrder order)
    : lines_(LineReader(std::move(source))), stamps_(order) {
  if (columns.empty()) return;
  std::vector<SmiColumn> named;
  for (const std::string& name : columns)
    SmiColumn::check_spelling(named.emplace_back(SmiColumn::from_heading(name)));
  use_columns(std::move(named));
}

void SmiRows::use_columns(std::vector<SmiColumn> columns) {
  columns_ = std::move(columns);
  const auto position_of = [&](std::string_view name) {
    return static_cast<size_t>(std::ranges::find(columns_, name, &SmiColumn::name) -
                               columns_.begin());
  };
  stamp_column_ = position_of("timestamp");
  if (stamp_column_ == columns_.size()) {
    throw Error(
        "there is no timestamp column, so nothing says how long each row lasted. Log with "
        "--query-gpu=timestamp,index,power.draw");
  }
  fast_paths_.clear();
  for (const SmiColumn& column : columns_) {
    const Unit* unit = unit_named(column.unit);
    FastPath& fast = fast_paths_.emplace_back();
    if (unit == nullptr || separator_ != ',') continue;
    fast = {unit->scale, unit->dimension == 'p' ? kMaxWatts / unit->scale : 1e15};
    if (column.name.starts_with("utilization")) fast.max_value = 100;
  }
  identity_columns_.clear();
  for (const std::string_view name : {"serial", "pci.bus_id", "uuid", "index"}) {
    if (position_of(name) < columns_.size()) identity_columns_.push_back(position_of(name));
  }
}

void SmiRows::try_header(std::string_view line) {
  // A pasted command names the same fields.
  if (contains(line, "query-gpu")) return;
  const char separator = guess_separator(line);
  split_cells(line.substr(line.starts_with('#') ? 1 : 0), separator, cells_);
  std::vector<SmiColumn> columns;
  size_t known = 0;
  bool has_value = false;
  for (const std::string_view cell : cells_) {
    const Role role = columns.emplace_back(SmiColumn::from_heading(cell)).role;
    if (role != Role::other) ++known;
    has_value = has_value || role == Role::value || role == Role::reason;
  }
  if (!has_value || known < std::min<size_t>(2, cells_.size())) return;
  while (columns.back().name.empty()) columns.pop_back();
  separator_ = separator;
  has_header_ = true;
  use_columns(std::move(columns));
}

bool SmiRows::is_complete_row() {
  while (cells_.size() > columns_.size() && cells_.back().empty()) cells_.pop_back();
  if (cells_.size() != columns_.size()) {
    // Every row would be refused, so the names must be wrong.
    if (rows_ == 0 && (cells_.size() > columns_.size() || !has_header_)) {
      throw Error("line {} has {} cells, but {} names {}", line(), cells_.size(),
                  has_header_ ? "the header" : "--columns", columns_.size());
    }
    return false;
  }
  if (lines_.line_count() > 1) {
    // A note may hold a line break, but a number that does is damaged.
    try {
      reading();
    } catch (const Error&) {
      return false;
    }
  }
  // A log that was stopped in mid-write can end inside a number: 2 for 250.13 W.
  if (lines_.line_was_ended()) {
    previous_last_cell_ = cells_.back();
    return true;
  }
  const NumberAndUnit last = split_unit(cells_.back());
  const NumberAndUnit before = split_unit(previous_last_cell_);
  return before.number.empty() || is_missing(cells_.back()) ||
         (last.unit == before.unit && decimals_in(last.number) >= decimals_in(before.number));
}

bool SmiRows::next() {
  while (std::optional<std::string_view> line = lines_.next()) {
    if (line->find('\x1b') != std::string_view::npos) line = plain_line_ = without_escapes(*line);
    const char separator = separator_ ? *separator_ : guess_separator(*line);
    split_cells(*line, separator, cells_);
    std::optional<Stamp> stamp;
    if (stamp_column_ < cells_.size() && !columns_.empty()) stamp = stamps_.read(stamp_text());
    // The output of `date` between polls can look like the start of a row.
    if (stamp && cells_.size() == 1) continue;
    if (stamp) {
      separator_ = separator;
      stamp_ = *stamp;
      if (is_complete_row()) return ++rows_ > 0;
      ++skipped_;
      continue;
    }
    const auto is_stamp = [](std::string_view cell) { return parse_stamp(cell).has_value(); };
    const bool has_numbers = std::ranges::count_if(cells_, starts_with_digit) > 1;
    const bool has_stamp = has_numbers && std::ranges::any_of(cells_, is_stamp);
    if (columns_.empty() && has_stamp) {
      throw Error(
          "the log has no header. Name its {} columns as --query-gpu did, for example "
          "--columns timestamp,utilization.gpu,power.draw",
          cells_.size());
    }
    if (has_numbers && cells_.size() == columns_.size() && !stamp_text().empty()) {
      if (rows_ == 0 && (has_stamp || starts_with_digit(stamp_text()))) {
        throw Error("line {}: '{}' is not a date and time such as 2026/04/01 19:23:48.553",
                    this->line(), stamp_text());
      }
      if (starts_with_digit(stamp_text())) ++skipped_;
    }
    try_header(*line);
  }
  return false;
}

std::optional<double> SmiRows::number_in(size_t column) const {
  const std::string_view cell = cells_[column];
  const SmiColumn& heading = columns_[column];
  // Nearly every cell is as nvidia-smi wrote it, and is within its column's range.
  if (const auto [value, rest] = leading_decimal(cell);
      value && *value <= fast_paths_[column].max_value &&
      (rest.empty() || (rest[0] == ' ' && rest.substr(1) == heading.unit)))
    return *value * fast_paths_[column].scale;
  if (is_missing(cell)) return std::nullopt;
  if (heading.channel == Channel::clock_events) {
    uint64_t bits = 0;
    const size_t skip = cell.starts_with("0x") || cell.starts_with("0X") ? 2 : 0;
    const auto parsed =
        std::from_chars(cell.data() + skip, cell.data() + cell.size(), bits, skip != 0 ? 16 : 10);
    if (parsed.ec == std::errc() && parsed.ptr == cell.data() + cell.size())
      return static_cast<double>(bits);
  }
  const auto [digits, written_unit] = split_unit(cell);
  // Power has two decimals and the rest none, so a mark before three digits groups thousands.
  std::optional<double> number = parse_written_number(digits, DecimalMark::point);
  if (separator_ == ';' && heading.unit != "W")
    number = parse_written_number(digits, DecimalMark::comma);
  const Unit* expected = unit_named(heading.unit);
  const Unit* unit = written_unit.empty() ? expected : unit_named(written_unit);
  const bool may_be_negative = heading.channel == Channel::thermal_margin;
  // Over 100% suggests a wrong --columns. With a header it is a driver's fault, left out later.
  const bool shows_wrong_columns = heading.name.starts_with("utilization") && !has_header_;
  if (!number || expected == nullptr || unit == nullptr || unit->dimension != expected->dimension ||
      (*number < 0 && !may_be_negative) || *number > (shows_wrong_columns ? 100 : 1e15)) {
    throw Error("line {}: '{}' is not a value of {}{}", line(), cell, heading.name,
                has_header_ ? "" : ". Check the order of --columns");
  }
  if (unit->dimension == 'p' && *number * unit->scale > kMaxWatts) return std::nullopt;
  return *number * unit->scale;
}

Reading SmiRows::reading() const {
  Reading reading;
  std::array<int, kChannelCount> preferences{};
  std::optional<uint64_t> reasons;
  for (size_t i = 0; i < columns_.size(); ++i) {
    const SmiColumn& column = columns_[i];
    if (column.role == Role::reason && !is_missing(cells_[i])) {
      reasons = reasons.value_or(0) | (lower_case(cells_[i]) == "active" ? column.bit : 0);
    }
    int& best = preferences[index_of(column.channel)];
    if (column.role != Role::value || (reading.has(column.channel) && best <= column.preference))
      continue;
    if (const std::optional<double> number = number_in(i)) {
      reading.set(column.channel, *number);
      best = column.preference;
    }
  }
  if (reasons && !reading.has(Channel::clock_events)) {
    reading.set(Channel::clock_events, static_cast<double>(*reasons));
  }
  return reading;
}

std::string SmiRows::identity() const {
  std::string identity;
  for (const size_t column : identity_columns_) {
    if (!is_missing(cells_[column])) identity.append(cells_[column]).push_back(' ');
  }
  return identity;
}

std::string_view SmiRows::fact(std::string_view name) const {
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (columns_[i].name == name && !is_missing(cells_[i])) return cells_[i];
  }
  return "";
}

std::optional<double> SmiRows::fact_number(std::string_view name) const {
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (columns_[i].name == name) return number_in(i);
  }
  return std::nullopt;
}

}  // namespace wattmark
