#include "os/environment.hpp"

#include <unistd.h>

#include <cstdlib>

namespace wattmark {

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) return std::nullopt;
  return value;
}

bool is_installed(const std::string& program) {
  const std::string folders = environment_variable("PATH").value_or("/usr/bin:/bin") + ':';
  for (size_t begin = 0; begin < folders.size();) {
    const size_t end = folders.find(':', begin);
    const std::string candidate = folders.substr(begin, end - begin) + '/' + program;
    if (end > begin && access(candidate.c_str(), X_OK) == 0) return true;
    begin = end + 1;
  }
  return false;
}

}  // namespace wattmark
