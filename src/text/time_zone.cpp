#include "text/time_zone.hpp"

#include <cmath>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <memory>

#include "model/error.hpp"
#include "text/dates.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

/// The C library knows one zone at a time, the one in TZ.
class ZoneInForce {
 public:
  explicit ZoneInForce(const std::string& name) {
    if (const char* current = std::getenv("TZ")) before_ = current;
    setenv("TZ", name.c_str(), 1);
  }
  ZoneInForce(const ZoneInForce&) = delete;
  ZoneInForce& operator=(const ZoneInForce&) = delete;
  ~ZoneInForce() {
    if (before_) {
      setenv("TZ", before_->c_str(), 1);
    } else {
      unsetenv("TZ");
    }
    tzset();
  }

 private:
  std::optional<std::string> before_;
};

double offset_at(double unix_time) {
  const auto whole = static_cast<time_t>(unix_time);
  tm parts{};
  localtime_r(&whole, &parts);
  return static_cast<double>(parts.tm_gmtoff);
}

std::string local_zone_name() {
  if (const char* set = std::getenv("TZ"))
    return *set == '\0' ? "UTC" : set + (*set == ':' ? 1 : 0);
  std::error_code ignored;
  const std::string target = std::filesystem::read_symlink("/etc/localtime", ignored).string();
  constexpr std::string_view kFolder = "zoneinfo/";
  const size_t at = target.rfind(kFolder);
  if (at != std::string::npos) return target.substr(at + kFolder.size());
  tzset();
  return tzname[0];
}

bool is_in_database(const std::string& name) {
  const char* set = std::getenv("TZDIR");
  const std::filesystem::path folder = set != nullptr ? set : "/usr/share/zoneinfo";
  std::error_code ignored;
  return !contains(name, ".") && !name.starts_with('/') &&
         std::filesystem::is_regular_file(folder / name, ignored);
}

}  // namespace

TimeZone::TimeZone(std::string_view name) : name_(trim(name)), local_(name_.empty()) {
  if (local_) {
    name_ = local_zone_name();
  } else if (const auto stamp = parse_stamp("2000-01-01 00:00 " + name_); stamp && stamp->offset) {
    fixed_ = true;
    first_offset_ = second_offset_ = *stamp->offset;
  } else if (!is_in_database(name_)) {
    throw Error("unknown time zone '{}'. Write it like Europe/London, UTC or +01:00", name_);
  }
}

Seconds TimeZone::to_unix(Seconds on_the_wall, std::optional<Seconds> previous) {
  const double quarter = std::floor(on_the_wall.value / 900) * 900;
  if (!fixed_ && quarter != quarter_) look_up(quarter_ = quarter);
  const Seconds first = on_the_wall - first_offset_;
  return previous && first < *previous - Seconds(900) ? on_the_wall - second_offset_ : first;
}

void TimeZone::look_up(double on_the_wall) {
  const auto in_force = local_ ? nullptr : std::make_unique<ZoneInForce>(name_);
  tzset();
  const double earlier = offset_at(on_the_wall - 86400);
  const double later = offset_at(on_the_wall + 86400);
  const auto fits = [&](double offset) { return offset_at(on_the_wall - offset) == offset; };
  first_offset_ = Seconds(fits(earlier) || !fits(later) ? earlier : later);
  second_offset_ = fits(later) ? Seconds(later) : first_offset_;
}

}  // namespace wattmark
