#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>
#include <utility>

#include "model/metric.hpp"
#include "model/units.hpp"

namespace wattmark {

/// A finite number as programs write it, with nothing else around it but white space.
std::optional<double> parse_number(std::string_view text);

/// The digits that a text starts with, with at most one point among them, and what follows.
std::pair<std::optional<double>, std::string_view> leading_decimal(std::string_view text);

/// A whole number of at most nine digits.
std::optional<int> parse_count(std::string_view text);

enum class DecimalMark { point, comma, unknown };

/// A number as people and spreadsheets write it: 1,234.5 or 1.234,5 or 1 234,5 or 1'234.5.
/// `mark` matters only for an ambiguous number. When it is unknown, 1.234 has a decimal point and
/// 1,234 is rejected.
std::optional<double> parse_written_number(std::string_view text, DecimalMark mark);

/// A number and what follows it: "22.19 W" gives "22.19" and "W".
struct NumberAndUnit {
  std::string_view number;
  std::string_view unit;
};
NumberAndUnit split_unit(std::string_view text);

/// A number that is not negative, times the scale of its unit. Units are given in lower case.
std::optional<double> parse_scaled(
    std::string_view text, std::initializer_list<std::pair<std::string_view, double>> units);

/// `0.5`, `100ms`, `30 s`, `2h`, `1h30m`. Throws, saying what is accepted.
Seconds parse_duration(std::string_view text);

/// Bytes, from `4096`, `4k` or `1GiB`. As in fio, each prefix is 1024 times the last.
std::optional<double> parse_size(std::string_view text);

/// From N:UNIT, such as 50000:image. Nothing unless N is positive and there is a unit.
std::optional<Work> work_from(std::string_view text);

/// true, yes, on or 1, and their opposites. Throws on anything else.
bool parse_switch(std::string_view text);

/// The first `length` bytes, and the exponent after them that a group such as ([0-9.]+) leaves out.
std::string_view with_exponent(std::string_view text, size_t length);

/// The number that a user's pattern has matched in some output.
std::optional<double> parse_matched_number(std::string_view match);

}  // namespace wattmark
