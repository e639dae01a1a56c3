#include "text/numbers.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>

#include "model/error.hpp"
#include "model/lists.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

/// Whether `whole` is digits in groups of three, such as 12,345,678.
bool is_grouped(std::string_view whole, char separator) {
  if (whole.starts_with('-') || whole.starts_with('+')) whole.remove_prefix(1);
  const std::vector<std::string_view> groups = split(whole, separator);
  return !groups[0].empty() && groups[0].size() <= 3 && groups[0][0] != '0' &&
         std::all_of(groups.begin() + 1, groups.end(),
                     [](std::string_view group) { return group.size() == 3; });
}

std::optional<double> parse_with_mark(std::string text, char mark) {
  const size_t point = std::min(text.find(mark), text.size());
  std::string whole = text.substr(0, point);
  const size_t separator_at = whole.find_first_of(",.' ");
  if (separator_at != std::string::npos) {
    const char separator = whole[separator_at];
    if (!is_grouped(whole, separator)) return std::nullopt;
    std::erase(whole, separator);
  }
  if (point < text.size()) text[point] = '.';
  return parse_number(whole + text.substr(point));
}

std::optional<double> seconds_in(std::string_view unit) {
  constexpr auto kUnits = std::to_array<std::pair<std::string_view, double>>({
      {"ms msec millisecond milliseconds", 1e-3},
      {"s sec secs second seconds", 1},
      {"m min mins minute minutes", 60},
      {"h hr hrs hour hours", 3600},
      {"d day days", 86400},
      {"w week weeks", 604800},
      {"y yr year years", 31536000},
  });
  for (const auto& [spellings, seconds] : kUnits) {
    if (is_in(unit, words_of(spellings))) return seconds;
  }
  return std::nullopt;
}

std::optional<double> parse_duration_with_units(std::string_view rest) {
  double total = 0;
  do {
    const size_t unit_at = std::min(rest.find_first_not_of("0123456789. "), rest.size());
    const size_t end = std::min(rest.find_first_of("0123456789. ", unit_at), rest.size());
    const std::optional<double> amount = parse_number(rest.substr(0, unit_at));
    const std::optional<double> scale = seconds_in(rest.substr(unit_at, end - unit_at));
    if (!amount || !scale) return std::nullopt;
    total += *amount * *scale;
    rest = trim(rest.substr(end));
  } while (!rest.empty());
  return total;
}

}  // namespace

std::optional<double> parse_number(std::string_view text) {
  text = trim(text);
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  double value = 0;
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value);
  if (result.ec != std::errc() || result.ptr != end || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::pair<std::optional<double>, std::string_view> leading_decimal(std::string_view text) {
  if (text.empty() || !is_digit(text[0])) return {std::nullopt, text};
  double value = 0;
  const auto result = std::from_chars(text.begin(), text.end(), value, std::chars_format::fixed);
  if (result.ec != std::errc()) return {std::nullopt, text};
  return {value, {result.ptr, text.end()}};
}

std::optional<int> parse_count(std::string_view text) {
  text = trim(text);
  if (text.empty() || text.size() > 9 || !is_digit(text[0])) return std::nullopt;
  int value = 0;
  if (std::from_chars(text.begin(), text.end(), value).ptr != text.end()) return std::nullopt;
  return value;
}

std::optional<double> parse_written_number(std::string_view text, DecimalMark mark) {
  if (mark != DecimalMark::comma) {
    if (const std::optional<double> plain = parse_number(text)) return plain;
  }
  std::string plain(trim(text));
  plain = replace_all(plain, "\u00A0", " ");
  plain = replace_all(plain, "\u202F", " ");
  plain = replace_all(plain, "\u2019", "'");
  plain = replace_all(plain, "\u2212", "-");
  const std::optional<double> with_point = parse_with_mark(plain, '.');
  const std::optional<double> with_comma = parse_with_mark(plain, ',');
  if (!with_point || !with_comma || *with_point == *with_comma) {
    return with_point ? with_point : with_comma;
  }
  if (mark == DecimalMark::unknown) return std::nullopt;
  return mark == DecimalMark::point ? with_point : with_comma;
}

NumberAndUnit split_unit(std::string_view text) {
  const size_t end = text.find_last_of("0123456789") + 1;
  return {trim(text.substr(0, end)), trim(text.substr(end))};
}

std::optional<double> parse_scaled(
    std::string_view text, std::initializer_list<std::pair<std::string_view, double>> units) {
  const auto [digits, unit] = split_unit(text);
  const std::optional<double> number = parse_written_number(digits, DecimalMark::unknown);
  for (const auto& [name, scale] : units) {
    if (number && *number >= 0 && lower_case(unit) == name) return *number * scale;
  }
  return std::nullopt;
}

Seconds parse_duration(std::string_view text) {
  std::optional<double> seconds = parse_number(text);
  if (!seconds) seconds = parse_duration_with_units(lower_case(trim(text)));
  if (!seconds || *seconds < 0 || *seconds > 1e9) {
    throw Error("'{}' is not a duration. Write it like 0.5, 100ms, 30s, 10m or 2h", text);
  }
  return Seconds(*seconds);
}

bool parse_switch(std::string_view text) {
  const std::string word = lower_case(trim(text));
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  throw Error("'{}' should be true or false", text);
}

std::string_view with_exponent(std::string_view text, size_t length) {
  const std::string_view rest = text.substr(length);
  if (rest.size() < 3 || (rest[0] != 'e' && rest[0] != 'E') || (rest[1] != '-' && rest[1] != '+') ||
      !is_digit(rest[2])) {
    return text.substr(0, length);
  }
  return text.substr(0, text.find_first_not_of("0123456789", length + 2));
}

std::optional<double> parse_matched_number(std::string_view match) {
  // A group such as ([0-9.,]+) also takes the punctuation after a number.
  match = trim(match);
  if (match.ends_with('.') || match.ends_with(',')) match.remove_suffix(1);
  // This is much the quicker, and a job may print millions.
  if (const std::optional<double> plain = parse_number(match)) return plain;
  return parse_written_number(match, DecimalMark::unknown);
}

std::optional<Work> work_from(std::string_view text) {
  const size_t colon = std::min(text.find(':'), text.size());
  const std::optional<double> amount = parse_number(text.substr(0, colon));
  const std::string unit(trim(text.substr(std::min(colon + 1, text.size()))));
  if (!amount || *amount < 1e-12 || *amount > 1e100 || unit.empty()) return std::nullopt;
  return Work{*amount, unit};
}

std::optional<double> parse_size(std::string_view text) {
  const auto [digits, unit] = split_unit(trim(text));
  const std::optional<double> number = parse_number(digits);
  const std::string prefix = lower_case(unit);
  double scale = 1;
  for (const std::string letter : {"", "k", "m", "g", "t"}) {
    if (number && *number * scale < 1e18 &&
        (prefix == letter || prefix == letter + "b" || prefix == letter + "ib"))
      return *number * scale;
    scale *= 1024;
  }
  return std::nullopt;
}

}  // namespace wattmark
