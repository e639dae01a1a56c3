#include "model/utc.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>

namespace wattmark {

std::string in_utc(Seconds unix_time) {
  const bool has_seconds = std::fmod(std::floor(unix_time.value), 60) != 0;
  return in_utc(unix_time, has_seconds ? "%Y-%m-%d %H:%M:%S UTC" : "%Y-%m-%d %H:%M UTC");
}

std::string in_utc(Seconds unix_time, const char* pattern) {
  const auto whole = static_cast<time_t>(std::clamp(unix_time.value, 0.0, 1e11));
  tm parts{};
  std::array<char, 64> text{};
  return {text.data(), strftime(text.data(), text.size(), pattern, gmtime_r(&whole, &parts))};
}

Seconds round_down(Seconds time, Seconds step) {
  return step * std::floor(time / step);
}

}  // namespace wattmark
