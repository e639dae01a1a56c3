#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <vector>

namespace wattmark {

std::string vstrf(fmt::string_view pattern, fmt::format_args arguments);

/// fmt::format, with the formatting engine compiled once instead of in every file.
template <class... Args>
std::string strf(fmt::format_string<Args...> pattern, Args&&... arguments) {
  return vstrf(pattern, fmt::make_format_args(arguments...));
}

std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// "a, b, c", or the first twelve "and 3 more".
std::string some_of(std::vector<std::string> names);

/// "1 trial", "3 trials".
std::string counted(size_t count, std::string_view noun);

/// Such as "38%", "0.002%" or "99.97%". It shows 0% and 100% only where they are true.
std::string share_in_words(double share);

}  // namespace wattmark
