#include "text/dates.hpp"

#include <absl/time/time.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "model/strf.hpp"
#include "model/utc.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr std::string_view kDigits = "0123456789";

/// Nothing if the text is not in this format, or is before 1970.
std::optional<Seconds> parse_as(const char* format, std::string_view text) {
  absl::Time time;
  if (!absl::ParseTime(format, {text.data(), text.size()}, &time, nullptr)) return std::nullopt;
  if (time < absl::UnixEpoch() || time == absl::InfiniteFuture()) return std::nullopt;
  const timespec parts = absl::ToTimespec(time);
  return Seconds(static_cast<double>(parts.tv_sec) + static_cast<double>(parts.tv_nsec) / 1e9);
}

/// Turns "wed, 13th sept. 24" into "13-sep-2024", so that a few formats cover every spelling.
std::string normalised_date(std::string_view text) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    const auto is_same_class = is_digit(text[0]) ? is_digit : is_letter;
    const size_t length = std::find_if_not(text.begin(), text.end(), is_same_class) - text.begin();
    const std::string part(
        text.substr(0, is_digit(text[0]) ? length : std::min<size_t>(length, 3)));
    if (length == 0 && !contains("/-.,_ ", text.substr(0, 1))) return "";
    text.remove_prefix(std::max<size_t>(length, 1));
    // The "t" that comes before the time may be joined to an ordinal's ending.
    const std::string_view ignored =
        parts.empty() ? " mon tue wed thu fri sat sun " : " st nd rd th t stt ndt rdt tht ";
    if (length > 0 && !contains(ignored, ' ' + part + ' ')) parts.push_back(part);
  }
  if (parts.size() == 3 && parts[0].size() < 4 && parts[2].size() == 2) parts[2].insert(0, "20");
  return join(parts, "-");
}

std::optional<Seconds> parse_date(std::string_view text, DateOrder order, Stamp& stamp) {
  const std::string date = normalised_date(text);
  for (const char* format : {"%E4Y-%m-%d", "%E4Y-%b-%d", "%d-%b-%E4Y", "%b-%d-%E4Y"}) {
    if (const std::optional<Seconds> day = parse_as(format, date)) return day;
  }
  const std::optional<Seconds> day_first = parse_as("%d-%m-%E4Y", date);
  // Dates with dots are always day first. A dot before the first digit belongs to a weekday.
  if (text.find('.', text.find_first_of(kDigits)) != std::string_view::npos) return day_first;
  const std::optional<Seconds> month_first = parse_as("%m-%d-%E4Y", date);
  if (!month_first) stamp.implies = DateOrder::day_first;
  if (!day_first) stamp.implies = DateOrder::month_first;
  if (order == DateOrder::unknown) order = stamp.implies;
  stamp.ambiguous = order == DateOrder::unknown && day_first != month_first;
  return order == DateOrder::month_first ? month_first : day_first;
}

std::optional<Seconds> parse_clock(std::string clock, Stamp& stamp) {
  std::ranges::replace(clock, ',', '.');
  // The library would take 12:3, which has been cut short, for 12:03.
  const size_t after_hours = std::min(clock.find('.'), clock.size()) - clock.find(':');
  if (after_hours != 3 && after_hours != 6) return std::nullopt;
  stamp.has_seconds = after_hours == 6;
  stamp.has_fraction = contains(clock, ".");
  return parse_as(stamp.has_seconds ? "%H:%M:%E*S" : "%H:%M", clock);
}

}  // namespace

std::optional<Seconds> parse_utc_offset(std::string_view written) {
  const std::string text = lower_case(written);
  const size_t sign = std::min(text.find_first_of("+-"), text.size());
  const std::string name = text.substr(0, sign);
  if (!name.empty() && name != "z" && name != "utc" && name != "gmt") return std::nullopt;
  if (sign == text.size()) return name.empty() ? std::nullopt : std::optional(Seconds(0));
  const std::string amount = text.substr(sign + 1);
  // 24:00 is here for the end of a range such as 23:30-24:00, which is first read as an offset.
  std::optional<Seconds> size = amount == "24:00" ? std::optional(kDay) : std::nullopt;
  for (const char* format : {"%H:%M", "%H", "%H:", "%H%M"}) {
    if (!size) size = parse_as(format, amount);
  }
  if (!size) return std::nullopt;
  return text[sign] == '-' ? Seconds(0) - *size : *size;
}

std::optional<Stamp> parse_stamp(std::string_view written, DateOrder order) {
  const std::string text = lower_case(trim(written));
  const size_t colon = text.find(':');
  if (colon == std::string::npos) return std::nullopt;
  const size_t begin = text.substr(0, colon).find_last_not_of(kDigits) + 1;
  const size_t end = std::min(text.find_first_not_of("0123456789:.,", colon), text.size());

  Stamp stamp;
  const std::optional<Seconds> day = parse_date(text.substr(0, begin), order, stamp);
  std::optional<Seconds> clock = parse_clock(text.substr(begin, end - begin), stamp);
  if (!day || !clock) return std::nullopt;
  std::string_view rest = trim(std::string_view(text).substr(end));
  if (rest.starts_with("am") || rest.starts_with("pm")) {
    *clock = *clock - round_down(*clock, kHour * 12);
    if (rest.starts_with("pm")) *clock += kHour * 12;
    rest = trim(rest.substr(2));
  }
  stamp.wall_clock = *day + *clock;
  stamp.offset = parse_utc_offset(rest);
  if (!rest.empty() && !stamp.offset) return std::nullopt;
  return stamp;
}

std::optional<Stamp> StampReader::read(std::string_view written) {
  const size_t colon = written.find(':');
  if (colon == std::string_view::npos || written.size() < colon + 6 || written[colon + 3] != ':')
    return parse_stamp(written, order_);
  const std::string_view before = written.substr(0, colon + 4);
  const auto [seconds, after] = leading_decimal(written.substr(before.size()));
  const std::string_view digits = written.substr(before.size(), after.data() - before.end());
  const bool has_fraction = digits.size() > 3 && digits[2] == '.';
  const bool is_usual = seconds && *seconds < 60 && after.find_first_of(".,") != 0 &&
                        (has_fraction || (digits.size() == 2 && is_digit(digits[1])));
  if (!is_usual) return parse_stamp(written, order_);
  if (before != before_seconds_ || after != after_seconds_) {
    before_seconds_ = before;
    after_seconds_ = after;
    minute_ = parse_stamp(strf("{}00{}", before, after), order_);
  }
  std::optional<Stamp> stamp = minute_;
  if (!stamp) return std::nullopt;
  stamp->wall_clock += Seconds(*seconds);
  stamp->has_fraction = has_fraction;
  return stamp;
}

std::string iso_8601(Seconds unix_time) {
  const absl::Time time = absl::FromUnixMillis(std::llround(unix_time.value * 1000));
  return absl::FormatTime("%E4Y-%m-%dT%H:%M:%E3SZ", time, absl::UTCTimeZone());
}

std::string iso_8601_seconds(Seconds unix_time) {
  return in_utc(unix_time, "%Y-%m-%dT%H:%M:%SZ");
}

}  // namespace wattmark
