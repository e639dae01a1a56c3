#include "formats/intensity_layout.hpp"

#include <algorithm>
#include <cmath>

#include "formats/pattern.hpp"
#include "model/error.hpp"
#include "model/utc.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

/// Empty beyond the end of the row.
std::string_view cell_at(const RowCells& row, size_t column) {
  return column < row.size() ? row[column] : "";
}

bool mentions(std::string_view heading, const char* regex) {
  return static_cast<bool>(find_in(heading, strf("(?i){}", regex)));
}

bool is_date_alone(std::string_view cell) {
  return parse_stamp(strf("{} 00:00", cell)).has_value();
}

bool is_figure(std::string_view cell) {
  const auto [number, unit] = split_unit(cell);
  return parse_written_number(number, DecimalMark::point) || intensity_scale(cell);
}

std::optional<Stamp> stamp_from_number(double number) {
  constexpr double kSpreadsheetDaysTo1970 = 25569;
  if (number > 1e12 && number < 1e13) number /= 1000;
  if (number > 1e9 && number < 1e10) return Stamp{Seconds(number), Seconds(0)};
  if (number < 36526 || number > 73050) return std::nullopt;
  return Stamp{Seconds(std::round((number - kSpreadsheetDaysTo1970) * 1440) * 60)};
}

std::vector<IntensityLayout::Figure> figures_in(const RowCells& headings,
                                                const std::vector<size_t>& columns) {
  std::vector<IntensityLayout::Figure> figures;
  for (const size_t column : columns) {
    const std::string_view heading = cell_at(headings, column);
    IntensityLayout::Figure figure{column, intensity_scale(heading)};
    if (mentions(heading, "forecast")) figure.kind = SlotKind::forecast;
    if (mentions(heading, "actual")) figure.kind = SlotKind::actual;
    if (mentions(heading, R"(\bdirect\b)")) figure.emissions = Emissions::generation;
    if (mentions(heading, R"(life.?cycle|\blca\b)")) figure.emissions = Emissions::lifecycle;
    figures.push_back(figure);
  }
  std::stable_sort(figures.begin(), figures.end(),
                   [](const auto& a, const auto& b) { return a.kind > b.kind; });
  return figures;
}

template <class Test>
std::vector<size_t> columns_where(std::vector<size_t> columns, Test test) {
  std::erase_if(columns, [&](size_t column) { return !test(column); });
  return columns;
}

std::vector<size_t> choose_columns(const RowCells& headings, const RowCells& row,
                                   const std::vector<size_t>& others, const std::string& wanted) {
  const auto heading = [&](size_t i) { return cell_at(headings, i); };
  const auto listed = [&](const std::vector<size_t>& columns) {
    std::vector<std::string> names;
    names.reserve(columns.size());
    for (const size_t i : columns)
      names.push_back(heading(i).empty() ? std::to_string(i + 1) : strf("'{}'", heading(i)));
    return join(names, ", ");
  };
  std::vector<size_t> chosen;
  if (!wanted.empty()) {
    chosen = columns_where(others, [&](size_t i) {
      return lower_case(heading(i)) == lower_case(wanted) || std::to_string(i + 1) == wanted;
    });
    if (chosen.empty()) {
      chosen = columns_where(
          others, [&](size_t i) { return contains(lower_case(heading(i)), lower_case(wanted)); });
    }
    if (chosen.size() == 1) return chosen;
    throw Error("'{}' does not pick one of the columns {}", wanted, listed(others));
  }
  const std::vector<size_t> possible = columns_where(others, [&](size_t i) {
    const bool may_be_figure = cell_at(row, i).size() < 5 || is_figure(row[i]);
    return (may_be_figure || others.size() == 1) &&
           !mentions(
               heading(i),
               R"(index|percent|%|price|preis|prix|tarif|cost|eur|gbp|usd|[$£€]|\b(p|ct?)/|demand|\bload|\b[mg]w\b)");
  });
  // The most reliable words come first.
  for (const char* keywords : {"intensi|co2|co₂", "carbon|emissi|g ?/ ?kwh", "actual|forecast"}) {
    if (chosen.empty())
      chosen = columns_where(possible, [&](size_t i) { return mentions(heading(i), keywords); });
  }
  const std::vector<IntensityLayout::Figure> figures = figures_in(headings, chosen);
  if (figures.size() == 2 && figures[0].kind == SlotKind::actual &&
      figures[1].kind == SlotKind::forecast) {
    return chosen;
  }
  if (chosen.empty())
    chosen = columns_where(possible, [&](size_t i) { return i < row.size() && is_figure(row[i]); });
  if (chosen.empty()) throw Error("no column holds intensities. Name one, as in file:PATH#COLUMN");
  if (chosen.size() == 1) return chosen;
  throw Error("the intensity could be in any of the columns {}. Name one, as in file:PATH#COLUMN",
              listed(chosen));
}

}  // namespace

bool is_clock(std::string_view cell) {
  return !cell.empty() && parse_slot_time(strf("2000-01-01 {}", cell), DateOrder::unknown);
}

std::optional<Stamp> parse_slot_time(std::string_view text, DateOrder order) {
  if (std::optional<Stamp> stamp = parse_stamp(text, order)) return stamp;
  if (std::optional<Stamp> stamp = parse_stamp(strf("{} 00:00", trim(text)), order)) return stamp;
  for (const auto& [name, offset] : {std::pair(" BST", "+01"), {" CET", "+01"}, {" CEST", "+02"}}) {
    if (text.ends_with(name))
      return parse_stamp(strf("{}{}", text.substr(0, text.rfind(' ')), offset), order);
  }
  static const Pattern compact(R"(^(20\d\d)(\d\d)(\d\d)T?(\d\d)(\d\d)(?:00)?(Z?)\z)");
  if (const Match m = compact.first(text))
    return parse_stamp(
        strf("{}-{}-{} {}:{}{}", m.text(1), m.text(2), m.text(3), m.text(4), m.text(5), m.text(6)));
  if (const size_t dash = text.find(" - "); dash != std::string_view::npos)
    return parse_stamp(text.substr(0, dash), order);
  // A day's last slot may end at 24:00.
  static const Pattern midnight(R"(^(.*[ T])24(:00(?:[^0-9].*)?)\z)");
  if (const Match match = midnight.first(text)) {
    std::optional<Stamp> stamp = parse_stamp(match.text(1) + "00" + match.text(2), order);
    if (stamp) stamp->wall_clock += kDay;
    return stamp;
  }
  const std::optional<double> number = parse_written_number(text, DecimalMark::point);
  return number ? stamp_from_number(*number) : std::nullopt;
}

std::optional<double> intensity_scale(std::string_view text) {
  static const Pattern unit(
      R"((?i)(?:^|[^a-z])(kg|g|t|tonnes?|lbs?)(?:co[2₂]|[^a-z])(?:.{0,16}?[^a-z]|(?:eq?)?[^a-z]?)??(k|m)wh)");
  const Match match = unit.first(text);
  if (!match) return std::nullopt;
  const std::string mass = lower_case(match.text(1));
  double grams = 1;
  if (mass == "kg") grams = 1e3;
  if (mass.starts_with('t')) grams = 1e6;
  if (mass.starts_with("lb")) grams = 453.59237;
  return lower_case(match.text(2)) == "k" ? grams : grams / 1e3;
}

std::string IntensityLayout::Time::text_in(const RowCells& row) const {
  std::string text(cell_at(row, column));
  if (clock && *clock < row.size() && !text.empty()) text.append(" ").append(row[*clock]);
  return text;
}

bool is_intensity_row(const RowCells& row) {
  const auto is_time = [](std::string_view cell) {
    return parse_slot_time(cell, DateOrder::unknown).has_value();
  };
  const auto is_value = [&](std::string_view cell) { return !is_time(cell) && is_figure(cell); };
  return std::ranges::any_of(row, is_time) && std::ranges::any_of(row, is_value);
}

IntensityLayout find_layout(const RowCells& headings, const RowCells& first_row,
                            const std::string& wanted) {
  const auto heading = [&](size_t i) { return cell_at(headings, i); };
  std::vector<IntensityLayout::Time> times;
  std::vector<size_t> others;
  for (size_t i = 0; i < std::max(first_row.size(), headings.size()); ++i) {
    const std::string_view cell = cell_at(first_row, i);
    // A large number beside a date is a load in megawatts, unless its heading says otherwise.
    const bool is_time = parse_slot_time(cell, DateOrder::unknown) &&
                         (times.empty() || !is_figure(cell) || headings.empty() ||
                          mentions(heading(i), "^(to|end|until)"));
    const bool date_follows = i + 1 < first_row.size() && is_date_alone(first_row[i + 1]);
    if (is_clock(cell) && (date_follows || !times.empty())) {
      // A time of day belongs to the date after it. Without one, it is an end on the start's date.
      times.push_back(date_follows ? IntensityLayout::Time{i + 1, i} : IntensityLayout::Time{i});
      i += date_follows ? 1 : 0;
    } else if (!is_time) {
      if (!cell.empty() || !heading(i).empty()) others.push_back(i);
    } else if (is_date_alone(cell) && i + 1 < first_row.size() && is_clock(first_row[i + 1])) {
      times.push_back({i, i + 1});
      ++i;
    } else {
      times.push_back({i});
    }
  }
  const auto is_end = [&](const IntensityLayout::Time& time) {
    return mentions(heading(time.column),
                    R"((^|[ _(])(to|end|ending|until|bis|ende|fin)($|[ _)])|^end)");
  };
  const auto begin = std::find_if_not(times.begin(), times.end(), is_end);
  if (begin == times.end()) throw Error("it has a column of end times, and none of start times");
  IntensityLayout layout{.begin = *begin};
  if (const auto end = std::ranges::find_if(times, is_end); end != times.end()) {
    layout.end = *end;
  } else if (headings.empty() && times.size() == 2) {
    layout.end = times[1];
  }
  for (const size_t column : {begin->column, begin->clock.value_or(begin->column)}) {
    const Match zone =
        find_in(heading(column), R"((?i)(?:^|[^a-z])((?:utc|gmt)(?:[+-]\d[\d:]*)?)(?:$|[^a-z]))");
    if (!zone) continue;
    const std::optional<Seconds> offset = parse_utc_offset(zone.text());
    if (!offset) throw Error("'{}' is not a time zone. Write it like UTC+01:00", zone.text());
    layout.offset = std::max(layout.offset, offset);
  }
  layout.figures = figures_in(headings, choose_columns(headings, first_row, others, wanted));
  return layout;
}

}  // namespace wattmark
