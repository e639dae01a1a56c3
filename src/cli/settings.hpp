// Settings from files, variables and options, each remembered with where it came from so that an
// error can point there.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "model/error.hpp"
#include "os/files.hpp"

namespace wattmark {

class Settings {
 public:
  /// The machine's, the user's and the folder's file, in rising priority.
  static std::vector<Path> standard_files();

  /// Variables and then options override the files. Also sets the log's level.
  explicit Settings(const Arguments& arguments, const std::vector<Path>& files = standard_files());

  /// Every value of the setting, through `parse`.
  template <class Parse>
  auto all(std::string_view key, Parse parse) const {
    std::vector<decltype(parse(std::string()))> parsed;
    const auto found = values_.find(key);
    if (found == values_.end()) return parsed;
    try {
      for (const std::string& text : found->second.texts) parsed.push_back(parse(text));
    } catch (const Error& error) {
      throw Error("{}: {}", found->second.origin, error.what());
    }
    return parsed;
  }

  template <class Parse>
  auto get(std::string_view key, Parse parse) const {
    auto parsed = all(key, parse);
    return parsed.empty() ? std::nullopt : std::optional(std::as_const(parsed).back());
  }

  /// Without what files and variables set, but for the keys in `also`.
  Settings only_options(const std::vector<std::string>& also) const;
  bool is_option(std::string_view key) const;

  std::string text(std::string_view key, std::string_view otherwise = "") const;
  bool is_quiet() const { return is_quiet_; }
  Path results() const { return text("results", "wattmark-results"); }

 private:
  struct Value {
    std::vector<std::string> texts;
    std::string origin;
  };

  void read(const Path& file);

  std::map<std::string, Value, std::less<>> values_;
  bool is_quiet_ = false;
};

}  // namespace wattmark
