#include "formats/nvidia_smi_rows.hpp"

#include <algorithm>
#include <charconv>

#include "formats/launcher_labels.hpp"
#include "formats/nvidia_smi_stamps.hpp"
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

[[noreturn]] void refuse_for_its_header(const std::vector<std::string>& headings, size_t cells) {
  const char* const example = "for example --columns timestamp,utilization.gpu,power.draw";
  if (headings.size() != cells)
    throw Error("the log has no header. Name its {} columns as --query-gpu did, {}", cells,
                example);
  if (is_in("emissions", headings) && is_in("project_name", headings))
    throw Error("this is CodeCarbon's emissions.csv, which is not a format that wattmark reads");
  const auto is_known = [](const std::string& heading) {
    return SmiColumn::from_heading(heading).role != Role::other;
  };
  if (std::ranges::all_of(headings, is_known) || is_in("process_name", headings)) {
    throw Error(
        "none of its columns is a reading that wattmark knows. Log with "
        "--query-gpu=timestamp,index,power.draw, or name your own headings with --columns");
  }
  throw Error(
      "its headings are unknown ({:.100}), so it is not a format that wattmark reads. If its {} "
      "columns are from nvidia-smi, name them as --query-gpu did, {}",
      join(headings, ", "), cells, example);
}

}  // namespace

SmiRows::SmiRows(ByteSource source, const std::vector<std::string>& columns, DateOrder order)
    : lines_(LineReader(std::move(source))), stamps_(order) {
  if (columns.empty()) return;
  has_named_columns_ = true;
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
  if (stamp_column_ == columns_.size()) stamp_column_ = position_of(SmiColumn::kMaybeTimestamp);
  if (stamp_column_ == columns_.size()) {
    for (const SmiColumn& column : columns_) {
      if (split_label(column.name).rest == "timestamp")
        throw Error("'{}' has a task's label, as from srun, inside a cell. Use the original log",
                    column.name);
    }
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
  index_column_ = position_of("index");
  identity_columns_.clear();
  for (const auto& [name, part] : {std::pair(SmiColumn::kHost, &SmiIdentity::host),
                                   {SmiColumn::kTask, &SmiIdentity::task},
                                   {"uuid", &SmiIdentity::uuid},
                                   {"index", &SmiIdentity::index},
                                   {SmiColumn::kMaybeIndex, &SmiIdentity::maybe_index},
                                   {"pci.bus_id", &SmiIdentity::bus},
                                   {"serial", &SmiIdentity::serial}}) {
    if (position_of(name) < columns_.size())
      identity_columns_.emplace_back(position_of(name), part);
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
    // A script's own headings do not replace those that were given for them.
    if (role != Role::other && (role != Role::added || !has_named_columns_)) ++known;
    has_value = has_value || role == Role::value || role == Role::reason;
  }
  if (!has_value || known < std::min<size_t>(2, cells_.size())) {
    if (columns_.empty() && !line.empty()) unknown_headings_.assign(cells_.begin(), cells_.end());
    return;
  }
  if (rows_ == 0) ++leading_headers_;
  while (columns.back().name.empty()) columns.pop_back();
  separator_ = separator;
  has_header_ = true;
  use_columns(std::move(columns));
}

bool SmiRows::is_complete_row() {
  while (cells_.size() > columns_.size() && cells_.back().empty()) cells_.pop_back();
  if (cells_.size() != columns_.size()) {
    if (rows_ == 0 && (cells_.size() > columns_.size() || !has_header_)) {
      doubt_first_rows(strf("line {} has {} cells, but {} names {}", line(), cells_.size(),
                            has_header_ ? "the header" : "--columns", columns_.size()));
    }
    return false;
  }
  if (has_labels_ && label_.empty()) return false;
  // Other output that lands in an index must not make another GPU of it.
  const std::string_view index = index_column_ < cells_.size() ? cells_[index_column_] : "";
  const bool is_numeric = !index.empty() && std::ranges::all_of(index, is_digit);
  if (has_numeric_index_ && !is_numeric && !is_missing(index)) return false;
  has_numeric_index_ = has_numeric_index_ || is_numeric;
  if (lines_.line_count() > 1) {
    // A note may hold a line break, but a number that does is damaged.
    std::string fault;
    reading(fault);
    if (!fault.empty()) return false;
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

/// One bad row is damage. If the first few all are, the names of the columns must be wrong.
void SmiRows::doubt_first_rows(std::string why) {
  constexpr size_t kMaxDoubts = 3;
  if (first_doubt_.empty()) first_doubt_ = std::move(why);
  if (++doubts_ == kMaxDoubts) throw Error("{}", first_doubt_);
}

std::optional<Stamp> SmiRows::read_stamp() {
  if (columns_.empty() || stamp_column_ >= cells_.size()) return std::nullopt;
  if (cells_.size() > columns_.size()) join_fraction_of_second(cells_, stamp_column_);
  const std::optional<Stamp> stamp = stamps_.read(stamp_text());
  return stamp ? stamp : parse_scripts_stamp(stamp_text());
}

void SmiRows::read_other_line(std::string_view line) {
  const bool has_numbers = std::ranges::count_if(cells_, starts_with_digit) > 1;
  const auto is_stamp = [&](const std::string_view& cell) {
    return parse_stamp(cell) || (&cell == cells_.data() && parse_scripts_stamp(cell));
  };
  const auto stamp = has_numbers ? std::ranges::find_if(cells_, is_stamp) : cells_.end();
  const bool has_stamp = stamp != cells_.end();
  if (columns_.empty() && has_stamp) {
    if (cells_.size() != unknown_headings_.size())
      join_fraction_of_second(cells_, stamp - cells_.begin());
    refuse_for_its_header(unknown_headings_, cells_.size());
  }
  if (has_numbers && cells_.size() == columns_.size() && !stamp_text().empty()) {
    if (rows_ == 0 && (has_stamp || starts_with_digit(stamp_text()))) {
      doubt_first_rows(strf("line {}: '{}' is not a date and time such as 2026/04/01 19:23:48.553",
                            this->line(), stamp_text()));
    }
    if (starts_with_digit(stamp_text())) ++skipped_;
  }
  try_header(line);
}

bool SmiRows::next() {
  while (std::optional<std::string_view> line = lines_.next()) {
    if (line->find('\x1b') != std::string_view::npos) line = plain_line_ = without_escapes(*line);
    if (rows_ == 0 || has_labels_) {
      const LabelledLine parts = split_label(*line);
      label_ = parts.label;
      line = parts.rest;
    }
    const char separator = separator_ ? *separator_ : guess_separator(*line);
    split_cells(*line, separator, cells_);
    const std::optional<Stamp> stamp = read_stamp();
    if (!stamp) {
      read_other_line(*line);
      continue;
    }
    // The output of `date` between polls can look like the start of a row.
    if (cells_.size() == 1) continue;
    separator_ = separator;
    stamp_ = *stamp;
    if (is_complete_row()) {
      if (++rows_ == 1) has_labels_ = !label_.empty();
      return true;
    }
    ++skipped_;
  }
  if (rows_ == 0 && doubts_ > 0) throw Error("{}", first_doubt_);
  return false;
}

std::optional<double> SmiRows::number_in(size_t column, std::string& fault) const {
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
    if (fault.empty())
      fault = strf("line {}: '{:.60}' is not a value of {}", line(), cell, heading.name);
    return std::nullopt;
  }
  if (unit->dimension == 'p' && *number * unit->scale > kMaxWatts) return std::nullopt;
  return *number * unit->scale;
}

Reading SmiRows::reading(std::string& fault) const {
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
    if (const std::optional<double> number = number_in(i, fault)) {
      reading.set(column.channel, *number);
      best = column.preference;
    }
  }
  if (reasons && !reading.has(Channel::clock_events)) {
    reading.set(Channel::clock_events, static_cast<double>(*reasons));
  }
  return reading;
}

SmiIdentity SmiRows::identity() const {
  SmiIdentity identity;
  if (has_labels_) (is_task_number(label_) ? identity.task : identity.host) = label_;
  for (const auto& [column, part] : identity_columns_) {
    if (!is_missing(cells_[column])) identity.*part = cells_[column];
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
    std::string fault;
    if (columns_[i].name == name) return number_in(i, fault);
  }
  return std::nullopt;
}

}  // namespace wattmark
