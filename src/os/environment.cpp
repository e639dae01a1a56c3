#include "os/environment.hpp"

#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>

namespace wattmark {

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) return std::nullopt;
  return value;
}

std::optional<std::string> take_secret_variable(const char* name) {
  char* const value = std::getenv(name);
  if (value == nullptr) return std::nullopt;
  std::string secret = value;
  std::memset(value, 0, secret.size());
  unsetenv(name);
  return secret;
}

std::optional<std::string> user_folder(const char* variable, const char* under_home) {
  if (std::string folder = environment_variable(variable).value_or(""); !folder.empty())
    return folder;
  const std::string home = environment_variable("HOME").value_or("");
  if (home.empty()) return std::nullopt;
  return home + '/' + under_home;
}

std::string own_folder() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path().string();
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
