#pragma once

#include <string>

namespace wattmark {

/// The linker's hash of this program, in hexadecimal. Any change to its code changes it.
const std::string& build_id();

}  // namespace wattmark
