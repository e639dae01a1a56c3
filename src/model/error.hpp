#pragma once

#include <stdexcept>

#include "model/strf.hpp"

namespace wattmark {

/// Something that the user can put right. The message is one line that names the cause.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> pattern, Args&&... arguments)
      : std::runtime_error(vstrf(pattern, fmt::make_format_args(arguments...))) {}
};

}  // namespace wattmark
