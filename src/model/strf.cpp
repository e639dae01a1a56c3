#include "model/strf.hpp"

#include <fmt/format.h>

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

}  // namespace wattmark
