#include "text/dates.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <ctime>

#include "model/strf.hpp"
#include "model/utc.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

struct Number {
  int value = 0;
  size_t digits = 0;
};

struct Cursor {
  std::string_view rest;

  bool is_at_letter() const { return !rest.empty() && is_letter(rest[0]); }
  bool take(char c) {
    if (!rest.starts_with(c)) return false;
    rest.remove_prefix(1);
    return true;
  }
  void skip(std::string_view any_of) {
    while (!rest.empty() && std::count(any_of.begin(), any_of.end(), rest[0]) > 0)
      rest.remove_prefix(1);
  }
  Number number(size_t most_digits) {
    Number found;
    for (; found.digits < most_digits && !rest.empty() && is_digit(rest[0]); ++found.digits) {
      found.value = found.value * 10 + (rest[0] - '0');
      rest.remove_prefix(1);
    }
    return found;
  }
  std::string word() {
    size_t length = 0;
    while (length < rest.size() && is_letter(rest[length])) ++length;
    std::string found = lower_case(rest.substr(0, length));
    rest.remove_prefix(length);
    return found;
  }
};

int month_named(std::string_view word) {
  constexpr auto kMonths = std::to_array<std::string_view>(
      {"january", "february", "march", "april", "may", "june", "july", "august", "september",
       "october", "november", "december"});
  for (size_t i = 0; i < kMonths.size(); ++i) {
    if (word.size() >= 3 && kMonths[i].starts_with(word)) return static_cast<int>(i) + 1;
  }
  return 0;
}

void skip_weekday(Cursor& text) {
  if (!text.is_at_letter()) return;
  Cursor ahead = text;
  const std::string word = ahead.word();
  for (const std::string_view day :
       {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}) {
    if (word.size() < 3 || !day.starts_with(word)) continue;
    ahead.skip(",. ");
    text = ahead;
  }
}

bool set_date(int year, int month, int day, Stamp& stamp) {
  if (year < 1970 || month > 12 || day > 31) return false;
  const std::chrono::year_month_day date{std::chrono::year(year), std::chrono::month(month),
                                         std::chrono::day(day)};
  const auto days = std::chrono::sys_days(date).time_since_epoch().count();
  stamp.on_the_wall = Seconds(static_cast<double>(days) * 86400);
  return date.ok();
}

bool add_time(int hours, int minutes, int seconds, double fraction, Stamp& stamp) {
  stamp.on_the_wall += Seconds(hours * 3600 + minutes * 60 + seconds + fraction);
  return hours < 24 && minutes < 60 && seconds <= 60;
}

bool read_date(Cursor& text, DateOrder order, Stamp& stamp) {
  std::array<Number, 3> parts;
  std::optional<size_t> named;
  bool dotted = false;
  for (size_t i = 0; i < parts.size(); ++i) {
    dotted = dotted || text.rest.starts_with('.');
    if (i > 0) text.skip("/-., ");
    parts[i] = text.number(4);
    if (parts[i].digits > 0 && text.is_at_letter()) {
      for (const std::string_view ordinal : {"st", "nd", "rd", "th"}) {
        if (text.rest.starts_with(ordinal)) text.rest.remove_prefix(2);
      }
    }
    if (parts[i].digits > 0) continue;
    parts[i].value = month_named(text.word());
    if (parts[i].value == 0 || named || i == 2) return false;
    named = i;
  }
  int year = parts[2].value + (parts[2].digits == 2 ? 2000 : 0);
  int month = parts[1].value;
  int day = parts[0].value;
  if (parts[0].digits == 4) {
    year = parts[0].value;
    day = parts[2].value;
  } else if (named == 0) {
    std::swap(day, month);
  } else if (!named && !dotted) {
    if (day > 12) stamp.implies = DateOrder::day_first;
    if (month > 12) stamp.implies = DateOrder::month_first;
    if (order == DateOrder::unknown) order = stamp.implies;
    stamp.ambiguous = order == DateOrder::unknown && day != month;
    if (order == DateOrder::month_first) std::swap(day, month);
  }
  return set_date(year, month, day, stamp);
}

bool read_time(Cursor& text, Stamp& stamp) {
  text.skip(", T_");
  const Number hour = text.number(2);
  if (hour.digits == 0 || !text.take(':')) return false;
  const Number minute = text.number(2);
  stamp.has_seconds = text.take(':');
  const Number second = stamp.has_seconds ? text.number(2) : Number{0, 2};
  double fraction = 0;
  if (stamp.has_seconds && (text.take('.') || text.take(','))) {
    const Number digits = text.number(9);
    if (digits.digits == 0) return false;
    constexpr std::array kPowers{1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
    fraction = digits.value / kPowers.at(digits.digits);
    stamp.has_fraction = true;
  }
  int hours = hour.value;
  text.skip(" ");
  Cursor ahead = text;
  if (const std::string half = text.is_at_letter() ? ahead.word() : "";
      half == "am" || half == "pm") {
    hours = hours % 12 + (half == "pm" ? 12 : 0);
    text = ahead;
  }
  return minute.digits == 2 && second.digits == 2 &&
         add_time(hours, minute.value, second.value, fraction, stamp);
}

bool read_offset(Cursor& text, Stamp& stamp) {
  text.skip(" ");
  if (text.rest.empty()) return true;
  const std::string zone = text.word();
  if (!zone.empty() && zone != "z" && zone != "utc" && zone != "gmt") return false;
  stamp.offset = Seconds(0);
  const bool west = text.take('-');
  if (west || text.take('+')) {
    const Number hours = text.number(2);
    text.take(':');
    if (hours.digits == 0) return false;
    stamp.offset = Seconds((west ? -60 : 60) * (hours.value * 60 + text.number(2).value));
  }
  return text.rest.empty();
}

/// A short cut for nvidia-smi's own layout, of which one log has millions.
std::optional<Stamp> as_nvidia_smi_writes(std::string_view text) {
  constexpr std::string_view kLayout = "0000/00/00 00:00:00.000";
  if (text.size() != kLayout.size()) return std::nullopt;
  bool fits = true;
#pragma GCC unroll 23
  for (size_t i = 0; i < kLayout.size(); ++i)
    fits &= kLayout[i] == '0' ? is_digit(text[i]) : text[i] == kLayout[i];
  if (!fits) return std::nullopt;
  const auto pair = [&](size_t at) { return (text[at] - '0') * 10 + (text[at + 1] - '0'); };
  Stamp stamp{.has_seconds = true, .has_fraction = true};
  if (!set_date(pair(0) * 100 + pair(2), pair(5), pair(8), stamp) ||
      !add_time(pair(11), pair(14), pair(17), (pair(20) * 10 + (text[22] - '0')) / 1e3, stamp))
    return std::nullopt;
  return stamp;
}

}  // namespace

std::optional<Stamp> parse_stamp(std::string_view text, DateOrder order) {
  if (const std::optional<Stamp> stamp = as_nvidia_smi_writes(text)) return stamp;
  Cursor cursor{trim(text)};
  skip_weekday(cursor);
  Stamp stamp;
  if (read_date(cursor, order, stamp) && read_time(cursor, stamp) && read_offset(cursor, stamp)) {
    return stamp;
  }
  return std::nullopt;
}

std::string iso_8601(Seconds unix_time) {
  const long long milliseconds = std::llround(unix_time.value * 1000);
  const time_t whole = milliseconds / 1000;
  tm parts{};
  gmtime_r(&whole, &parts);
  return strf("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", parts.tm_year + 1900, parts.tm_mon + 1,
              parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec, milliseconds % 1000);
}

std::string iso_8601_seconds(Seconds unix_time) {
  return in_utc(unix_time, "%Y-%m-%dT%H:%M:%SZ");
}

}  // namespace wattmark
