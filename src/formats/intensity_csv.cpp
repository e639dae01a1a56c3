#include "formats/intensity_csv.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "formats/intensity_layout.hpp"
#include "formats/pattern.hpp"
#include "model/error.hpp"
#include "model/utc.hpp"
#include "text/csv.hpp"
#include "text/lines.hpp"
#include "text/numbers.hpp"
#include "text/time_zone.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

/// Over four years of five-minute slots.
constexpr size_t kMaxLines = 500000;
constexpr size_t kMaxTitleLines = 1000;

struct Row {
  size_t line = 0;
  std::string begin_text;
  std::string end_text;
  std::string value_text;  ///< Empty if the row has no figure.
  IntensityLayout::Figure figure;
  Period period;
  std::optional<GramsPerKwh> intensity;
};

bool is_no_value(std::string_view cell) {
  static const Pattern nothing(R"((?i)^(|-+|–|—|\?|#?n/?a|nan|null|none|missing)\z)");
  return static_cast<bool>(nothing.first(cell));
}

/// Text in a cell may hold another separator, but only the true one leaves a time in a cell of its
/// own.
char separator_of(std::string_view row) {
  const char likeliest = guess_separator(row);
  RowCells cells;
  for (const char separator : {likeliest, ',', ';'}) {
    split_cells(row, separator, cells);
    const auto is_time = [](std::string_view cell) {
      return parse_slot_time(cell, DateOrder::unknown).has_value();
    };
    if (cells.size() > 1 && std::ranges::any_of(cells, is_time)) return separator;
  }
  return likeliest;
}

class IntensityCsvReader {
 public:
  IntensityCsvReader(const std::string& file, const std::string& zone) : file_(file), zone_(zone) {}

  void read_rows(std::string_view bytes, const std::string& column) {
    for (LineReader lines(bytes_of(bytes)); lines.next();) {
      if (lines.number() > kMaxLines) throw Error("{} has more than {} lines", file_, kMaxLines);
    }
    CsvReader lines{LineReader(bytes_of(bytes))};
    std::vector<std::string> above;
    std::vector<std::pair<size_t, std::string>> pending;
    RowCells cells;
    while (const std::optional<std::string_view> line = lines.next()) {
      if (line->find_first_not_of(" \t,;|\"") == std::string_view::npos) continue;
      if (!layout_) separator_ = separator_of(*line);
      split_cells(*line, separator_, cells);
      const bool is_comment = line->starts_with('#');
      if (!layout_ && (is_comment || (!parse_slot_time(cells[0], DateOrder::unknown) &&
                                      !is_intensity_row(cells)))) {
        if (above.size() == kMaxTitleLines) break;
        above.emplace_back(*line);
        pending.clear();
        continue;
      }
      if (is_comment) continue;
      // Rows are kept pending until one with a figure shows which column holds the figures.
      pending.emplace_back(lines.number(), *line);
      if (!layout_ && is_intensity_row(cells))
        detect_layout(above, cells, column, pending[0].first);
      if (!layout_) continue;
      for (const auto& [number, text] : std::exchange(pending, {})) {
        split_cells(text, separator_, cells);
        add_row(*layout_, cells, number);
      }
    }
    if (!rows_.empty()) return;
    throw Error("{} has no row with a time and an intensity, such as 2026-03-01 14:30,182{}", file_,
                above.size() < 2 ? "" : strf(". It ends with '{}'", above.back().substr(0, 60)));
  }

  void read_values() {
    const DecimalMark mark = decimal_mark();
    bool may_be_kilograms = true;
    bool has_fractions = false;
    for (Row& row : rows_) {
      if (row.value_text.empty()) continue;
      const std::optional<double> value = parse_written_number(digits_of(row), mark);
      if (!value) refuse(row, strf("'{}' is not a number that reads one way", row.value_text));
      std::optional<double> scale = intensity_scale(row.value_text);
      if (!scale) scale = row.figure.scale ? row.figure.scale : titles_scale_;
      row.intensity = GramsPerKwh(*value * scale.value_or(1));
      may_be_kilograms = may_be_kilograms && !scale && *value < kLowestLikelyIntensity.value;
      has_fractions = has_fractions || *value != std::floor(*value);
      if (*value < 0 || *row.intensity > kHighestIntensity) {
        refuse(row, strf("'{}' is not an intensity from 0 to {} g/kWh", row.value_text,
                         kHighestIntensity.value));
      }
    }
    if (may_be_kilograms && has_fractions)
      refuse(rows_[0],
             "every figure is under 1.5, as if in kilograms. Put kg/kWh or g/kWh in the heading");
  }

  void read_times() {
    split_ranges();
    const DateOrder order = date_order();
    const auto wall_time = [&](const Row& row) {
      return stamp_of(row, row.begin_text, order).wall_clock;
    };
    if (wall_time(rows_.front()) > wall_time(rows_.back()))
      std::reverse(rows_.begin(), rows_.end());
    std::set<double> seen;
    for (Row& row : rows_) {
      // When summer time ends, a time comes twice. Its second row is for the later one.
      const Stamp begin = stamp_of(row, row.begin_text, order);
      const bool is_repeat = !seen.insert(begin.wall_clock.value).second;
      row.period.begin = to_unix(begin, is_repeat);
      if (row.end_text.empty()) continue;
      const Stamp end = end_of(row, begin, order);
      row.period.end = to_unix(end, to_unix(end, false) <= row.period.begin);
      // An end such as 14:29 or 14:29:59 means 14:30.
      const Seconds short_by =
          round_down(row.period.end, Seconds(300)) + Seconds(300) - row.period.end;
      if (row.period.length() > Seconds(200) &&
          (short_by == Seconds(60) || short_by <= Seconds(1)) &&
          round_down(row.period.begin, Seconds(300)) == row.period.begin) {
        row.period.end += short_by;
      }
      if (row.period.end <= row.period.begin) refuse(row, "it ends before it begins");
    }
    std::ranges::stable_sort(rows_, {}, [](const Row& row) { return row.period.begin; });
    drop_repeats();
    infer_end_times();
  }

  IntensityTable table() const {
    IntensityTable table{.assumed_zone = assumes_zone_ ? zone_.name() : ""};
    const Row* before = nullptr;
    for (const Row& row : rows_) {
      if (before != nullptr && before->period.end > row.period.begin)
        refuse(row, strf("its time overlaps that of line {}", before->line));
      if (before != nullptr && before->period.end < row.period.begin) {
        table.gaps.push_back({{before->period.end, row.period.begin},
                              strf("{}:{}: there is a gap from {} until this line, after line {}",
                                   file_, row.line, in_utc(before->period.end), before->line)});
      }
      if (row.intensity) {
        table.slots.push_back({row.period, *row.intensity, row.figure.kind, row.figure.emissions});
      } else {
        table.gaps.push_back(
            {row.period,
             strf("{}:{}: there is a gap, as this line has no intensity", file_, row.line)});
      }
      before = &row;
    }
    if (table.slots.empty()) throw Error("{} has no intensities in that column", file_);
    return table;
  }

 private:
  [[noreturn]] void refuse(const Row& row, const std::string& why) const {
    throw Error("{}:{}: {}", file_, row.line, why);
  }

  void detect_layout(const std::vector<std::string>& above, const RowCells& first,
                     const std::string& column, size_t line) {
    const auto filled = [](const RowCells& cells) {
      return std::ranges::count_if(cells, [](auto cell) { return !cell.empty(); });
    };
    RowCells headings;
    if (!above.empty()) split_cells(above.back(), separator_, headings);
    if (filled(headings) < 2) headings.clear();
    try {
      layout_ = find_layout(headings, first, column);
      width_ = headings.size();
      const auto titles_end = above.end() - (headings.empty() ? 0 : 1);
      titles_scale_ = intensity_scale(join({above.begin(), titles_end}, "\n"));
    } catch (const Error& error) {
      refuse({.line = line}, error.what());
    }
    // A damaged first row must not be mistaken for the heading and dropped.
    if (layout_->begin.column < headings.size() && !headings[layout_->begin.column].empty() &&
        is_digit(headings[layout_->begin.column][0])) {
      refuse({.line = line - 1}, strf("'{}' is not a time and an intensity", above.back()));
    }
  }

  void add_row(const IntensityLayout& layout, const RowCells& cells, size_t line) {
    Row row{line, layout.begin.text_in(cells), layout.end ? layout.end->text_in(cells) : ""};
    for (const IntensityLayout::Figure& figure : layout.figures) {
      if (!row.value_text.empty() || figure.column >= cells.size()) break;
      if (!is_no_value(cells[figure.column])) row.value_text = cells[figure.column];
      row.figure = figure;
    }
    // A repeated heading, a total or a note.
    const bool is_text =
        row.begin_text.empty()
            ? row.value_text.empty()
            : !is_digit(row.begin_text[0]) && !parse_slot_time(row.begin_text, DateOrder::unknown);
    if (is_text && (std::ranges::none_of(row.begin_text, is_digit) || !is_a_figure(row))) return;
    if (separator_ == ',' && width_ > 0 && cells.size() > width_ && parse_count(cells[width_])) {
      refuse(row,
             "it has more cells than the heading. Put a number with a decimal comma in quotes");
    }
    rows_.push_back(std::move(row));
  }

  /// The figure without its unit.
  static std::string_view digits_of(const Row& row) {
    const std::string_view text = row.value_text;
    if (text.empty() || !is_letter(text.back()) || !intensity_scale(text)) return text;
    return trim(text.substr(0, std::ranges::find_if(text, is_letter) - text.begin()));
  }
  static bool is_a_figure(const Row& row) {
    return parse_written_number(digits_of(row), DecimalMark::point).has_value();
  }

  /// Decided by the first figure that is not ambiguous, or else by the separator.
  DecimalMark decimal_mark() const {
    bool has_commas = false;
    for (const Row& row : rows_) {
      const std::string_view text = digits_of(row);
      const size_t last = text.find_last_of(".,");
      if (last == std::string_view::npos) continue;
      has_commas = has_commas || text[last] == ',';
      if (parse_written_number(text, DecimalMark::point) ==
          parse_written_number(text, DecimalMark::comma))
        return text[last] == ',' ? DecimalMark::comma : DecimalMark::point;
    }
    return separator_ == ';' && has_commas ? DecimalMark::comma : DecimalMark::unknown;
  }

  Stamp stamp_of(const Row& row, const std::string& text, DateOrder order) const {
    const std::optional<Stamp> stamp = parse_slot_time(text, order);
    if (!stamp) refuse(row, strf("'{}' is not a time like the others, or 2026-03-01 14:30", text));
    return *stamp;
  }

  Stamp end_of(const Row& row, const Stamp& begin, DateOrder order) const {
    if (!is_clock(row.end_text)) return stamp_of(row, row.end_text, order);
    Stamp end = stamp_of(row, "1970-01-01 " + row.end_text, order);
    end.wall_clock += round_down(begin.wall_clock, kDay);
    // The clock may also have gone back at the end of summer time.
    if (end.wall_clock < begin.wall_clock - kHour) end.wall_clock += kDay;
    if (!end.offset) end.offset = begin.offset;
    return end;
  }

  /// 14:30-15:00 could also be a time and its offset, but offsets do not change from row to row.
  void split_ranges() {
    static const Pattern spaced(R"(^(.*:\d\d) - (.+)\z)");
    static const Pattern tight(R"(^(.* \d?\d:\d\d)-(\d?\d:\d\d)\z)");
    std::set<std::string> tails;
    for (const Row& row : rows_) tails.insert(tight.first(row.begin_text).text(2));
    const bool are_ranges = tails.size() > 2 || (tails.size() == 2 && rows_.size() == 2);
    for (Row& row : rows_) {
      const std::string text = row.begin_text;
      Match range = spaced.first(text);
      if (!range && are_ranges) range = tight.first(text);
      if (!range) continue;
      row.begin_text = range.text(1);
      row.end_text = range.text(2);
    }
  }

  DateOrder date_order() const {
    const Row* ambiguous_row = nullptr;
    for (const Row& row : rows_) {
      for (const std::string& text : {row.begin_text, row.end_text}) {
        const std::optional<Stamp> stamp = parse_slot_time(text, DateOrder::unknown);
        if (stamp && stamp->implies != DateOrder::unknown) return stamp->implies;
        if (stamp && stamp->ambiguous && ambiguous_row == nullptr) ambiguous_row = &row;
      }
    }
    if (ambiguous_row == nullptr) return DateOrder::unknown;
    refuse(*ambiguous_row,
           strf("'{}' is ambiguous, as either the day or the month could be first. Write "
                "dates like 2026-03-01",
                trim(ambiguous_row->begin_text + ' ' + ambiguous_row->end_text)));
  }

  Seconds to_unix(const Stamp& stamp, bool is_repeated_hour) {
    if (const auto offset = stamp.offset || !layout_ ? stamp.offset : layout_->offset)
      return stamp.wall_clock - *offset;
    assumes_zone_ = true;
    return zone_.to_unix(stamp.wall_clock,
                         is_repeated_hour ? std::optional(stamp.wall_clock + kDay) : std::nullopt);
  }

  void drop_repeats() {
    const auto is_repeat = [&](const Row& first, const Row& second) {
      if (first.period.begin != second.period.begin) return false;
      if (first.intensity == second.intensity) return true;
      refuse(second, strf("line {} has another intensity for {}. If the times are not in {}, give "
                          "--timezone",
                          first.line, in_utc(first.period.begin), zone_.name()));
    };
    rows_.erase(std::unique(rows_.begin(), rows_.end(), is_repeat), rows_.end());
  }

  /// A row with no end lasts until the next, unless that is well past the usual step.
  void infer_end_times() {
    std::map<double, int> steps;
    for (size_t i = 1; i < rows_.size(); ++i)
      ++steps[(rows_[i].period.begin - rows_[i - 1].period.begin).value];
    const auto usual = std::ranges::max_element(
        steps, [](const auto& a, const auto& b) { return a.second < b.second; });
    for (size_t i = 0; i < rows_.size(); ++i) {
      Period& period = rows_[i].period;
      if (!rows_[i].end_text.empty()) continue;
      if (steps.empty())
        refuse(rows_[i], "one row does not say how long it lasts. Add a column 'to'");
      const Seconds step(usual->first);
      const bool is_contiguous =
          i + 1 < rows_.size() && rows_[i + 1].period.begin - period.begin < step * 1.25;
      period.end = is_contiguous ? rows_[i + 1].period.begin : period.begin + step;
    }
  }

  const std::string& file_;
  TimeZone zone_;
  bool assumes_zone_ = false;
  char separator_ = ',';
  size_t width_ = 0;
  std::optional<double> titles_scale_;
  std::optional<IntensityLayout> layout_;
  std::vector<Row> rows_;
};

}  // namespace

IntensityTable read_intensity_csv(std::string_view bytes, const std::string& file,
                                  const std::string& column, const std::string& zone) {
  IntensityCsvReader reader(file, zone);
  reader.read_rows(bytes, column);
  reader.read_values();
  reader.read_times();
  return reader.table();
}

}  // namespace wattmark
