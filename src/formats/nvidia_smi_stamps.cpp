#include "formats/nvidia_smi_stamps.hpp"

#include <cmath>

#include "formats/pattern.hpp"
#include "model/strf.hpp"
#include "text/numbers.hpp"

namespace wattmark {
namespace {

/// The number of digits gives the unit, for any time from 2001 to 2286.
std::optional<Stamp> parse_unix_time(std::string_view text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  if (digits < 10 || digits > 19 || digits % 3 != 1 || text[0] == '0' ||
      text.find_first_not_of("0123456789.") != std::string_view::npos)
    return std::nullopt;
  const std::optional<double> number = parse_number(text);
  if (!number) return std::nullopt;
  return Stamp{.wall_clock = Seconds(*number / std::pow(10, digits - 10)),
               .offset = Seconds(0),
               .has_seconds = true,
               .has_fraction = text.size() > 10};
}

}  // namespace

std::optional<Stamp> parse_scripts_stamp(std::string_view text) {
  if (std::optional<Stamp> stamp = parse_unix_time(text)) return stamp;
  // "Sat Mar 14 09:00:00 CET 2026", or "Sat 14 Mar 2026 09:00:00 AM CET" in some locales.
  static const Pattern date(
      R"(\A([A-Z][a-z]{2} +(?:[A-Z][a-z]{2} +\d+|\d+ [A-Z][a-z]{2})(?: \d{4})?) ([\d:]{8}(?: [AP]M)?) ([A-Z]{3,5}|[+-]\d+)( \d{4})?\z)");
  const Match match = date.first(text);
  if (!match) return std::nullopt;
  // An abbreviation such as IST stands for several zones, and is left to --timezone.
  const std::string zone = parse_utc_offset(match.groups[3]) ? match.text(3) : "";
  return parse_stamp(strf("{}{} {} {}", match.text(1), match.text(4), match.text(2), zone));
}

void join_fraction_of_second(std::vector<std::string_view>& cells, size_t column) {
  // Three digits alone may be the next value, unless the row's other commas have spaces after them.
  static const Pattern split_stamp(
      R"(\A.*:\d\d,(?:\d{3,9}(?:Z|[+-]\d\d:?\d\d)|\d{6}|\d{9}|(\d{3}))\z)");
  if (column + 1 >= cells.size() || cells[column].end() + 1 != cells[column + 1].begin()) return;
  const std::string_view joined(cells[column].begin(), cells[column + 1].end());
  const Match match = split_stamp.first(joined);
  const bool is_spaced = column + 2 < cells.size() && cells[column + 2].begin() > joined.end() + 1;
  if (!match || (!match.groups[1].empty() && !is_spaced)) return;
  cells[column] = joined;
  cells.erase(cells.begin() + static_cast<ptrdiff_t>(column) + 1);
}

}  // namespace wattmark
