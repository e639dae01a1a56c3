// Which columns of an intensity table hold what.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/carbon.hpp"
#include "text/dates.hpp"

namespace wattmark {

using RowCells = std::vector<std::string_view>;

/// A date with or without a time, seconds or milliseconds since 1970, or a spreadsheet's day count.
std::optional<Stamp> parse_slot_time(std::string_view text, DateOrder order);

/// A time of day with no date.
bool is_clock(std::string_view cell);

/// The factor from the unit that the text names to g/kWh. Nothing if it names no unit.
std::optional<double> intensity_scale(std::string_view text);

struct IntensityLayout {
  struct Time {
    size_t column = 0;
    std::optional<size_t> clock;  ///< The time of day, if it has a column of its own.

    std::string text_in(const RowCells& row) const;
  };
  struct Figure {
    size_t column = 0;
    std::optional<double> scale;
    SlotKind kind = SlotKind::given;
    Emissions emissions = Emissions::unstated;
  };

  Time begin;
  std::optional<Time> end;
  std::vector<Figure> figures;    ///< The first that a row fills is used.
  std::optional<Seconds> offset;  ///< From UTC, if a heading gives it.
};

/// Whether a row has both a time and a number.
bool is_intensity_row(const RowCells& row);

/// `headings` may be empty. Throws if it is unclear which column is meant.
IntensityLayout find_layout(const RowCells& headings, const RowCells& first_row,
                            const std::string& wanted);

}  // namespace wattmark
