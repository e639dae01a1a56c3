#include "text/time_zone.hpp"

#include <absl/time/time.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>

#include "model/error.hpp"
#include "model/utc.hpp"
#include "text/dates.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

/// Kiribati's. No place is further from UTC.
constexpr Seconds kLargestOffset = kHour * 14;

std::string local_zone_name() {
  tzset();
  if (const char* variable = std::getenv("TZ")) {
    if (*variable == '\0') return "UTC";
    return *variable == ':' ? variable + 1 : variable;
  }
  std::error_code ignored;
  const std::string target = std::filesystem::read_symlink("/etc/localtime", ignored).string();
  constexpr std::string_view kFolder = "zoneinfo/";
  const size_t at = target.rfind(kFolder);
  return at != std::string::npos ? target.substr(at + kFolder.size()) : tzname[0];
}

absl::TimeZone named_zone(const std::string& name) {
  absl::TimeZone zone;
  if (const std::optional<Seconds> offset = parse_utc_offset(name)) {
    if (std::abs(offset->value) <= kLargestOffset.value)
      return absl::FixedTimeZone(static_cast<int>(offset->value));
  } else if (name.find_first_of(".:") == std::string::npos && !name.starts_with('/')) {
    // The library would also open any path, which a stored run must not be able to name.
    if (absl::LoadTimeZone(name, &zone)) return zone;
  }
  throw Error("unknown time zone '{}'. Write it like Europe/London, UTC or +01:00", name);
}

}  // namespace

TimeZone::TimeZone(std::string_view name) : name_(trim(name)) {
  if (!name_.empty()) {
    offset_at_ = [zone = named_zone(name_)](time_t time) {
      return zone.At(absl::FromTimeT(time)).offset;
    };
    return;
  }
  name_ = local_zone_name();
  // Only the C library reads a TZ such as JST-9, which Abseil would silently take for UTC.
  offset_at_ = [](time_t time) {
    tm parts{};
    localtime_r(&time, &parts);
    return parts.tm_gmtoff;
  };
}

Seconds TimeZone::to_unix(Seconds wall_clock, std::optional<Seconds> previous) {
  const auto quarter = static_cast<time_t>(round_down(wall_clock, Seconds(900)).value);
  if (quarter != quarter_) look_up(quarter);
  const Seconds first = wall_clock - first_offset_;
  return previous && first < *previous - Seconds(900) ? wall_clock - second_offset_ : first;
}

void TimeZone::look_up(time_t quarter) {
  const long earlier = offset_at_(quarter - 86400);
  const long later = offset_at_(quarter + 86400);
  const auto fits = [&](long offset) { return offset_at_(quarter - offset) == offset; };
  quarter_ = quarter;
  first_offset_ = Seconds(static_cast<double>(fits(earlier) || !fits(later) ? earlier : later));
  second_offset_ = fits(later) ? Seconds(static_cast<double>(later)) : first_offset_;
}

}  // namespace wattmark
