#include "model/strf.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace wattmark {

std::string vstrf(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string some_of(std::vector<std::string> names) {
  constexpr size_t kMost = 12;
  const size_t count = names.size();
  names.resize(std::min(count, kMost));
  return join(names, ", ") + (count > kMost ? strf(" and {} more", count - kMost) : "");
}

std::string counted(size_t count, std::string_view noun) {
  return strf("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string share_in_words(double share) {
  constexpr int kMostDecimals = 4;
  const double nearest_end = 100 * std::min(share, 1 - share);
  if (nearest_end > 0 && nearest_end < 1e-4) return share < 0.5 ? "under 0.0001%" : "nearly 100%";
  const double decimals = nearest_end > 0 ? std::ceil(-std::log10(nearest_end)) : 0;
  return strf("{:.{}f}%", 100 * share, std::clamp(static_cast<int>(decimals), 0, kMostDecimals));
}

}  // namespace wattmark
