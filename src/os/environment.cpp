#include "os/environment.hpp"

#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <map>

namespace wattmark {
namespace {

std::map<std::string, std::string>& secrets() {
  static std::map<std::string, std::string> taken;
  return taken;
}

}  // namespace

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) return std::nullopt;
  return value;
}

std::optional<std::string> take_secret_variable(const char* name) {
  if (char* const value = std::getenv(name)) {
    secrets()[name] = value;
    std::memset(value, 0, std::strlen(value));
    unsetenv(name);
  }
  const auto found = secrets().find(name);
  return found != secrets().end() ? std::optional(found->second) : std::nullopt;
}

std::vector<std::string> whole_environment() {
  std::vector<std::string> all;
  for (char** entry = environ; *entry != nullptr; ++entry) all.emplace_back(*entry);
  for (const auto& [name, value] : secrets()) all.emplace_back(name).append("=").append(value);
  return all;
}

std::optional<std::string> user_folder(const char* variable, const char* under_home) {
  if (std::string folder = environment_variable(variable).value_or(""); !folder.empty())
    return folder;
  const std::string home = environment_variable("HOME").value_or("");
  if (home.empty()) return std::nullopt;
  return home + '/' + under_home;
}

std::string own_program() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored).string();
}

std::string own_folder() {
  return std::filesystem::path(own_program()).parent_path().string();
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
