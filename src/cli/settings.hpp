// What a command was given: its operands, and the values of options from the command line,
// variables and files. A value remembers where it came from, so that an error can point there.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/options.hpp"
#include "model/error.hpp"
#include "os/files.hpp"

namespace wattmark {

class Settings {
 public:
  /// The machine's and the user's file, in rising priority. The project's comes after them.
  static std::vector<Path> own_files();
  static constexpr const char* kMachineFile = "/etc/wattmark/config.yaml";
  /// It may have come with a cloned repository, so it is somebody else's text.
  static constexpr const char* kProjectFile = "wattmark.yaml";

  /// Adds a value as the command line does.
  void give(const AnyOption& option, std::string text);

  /// Variables override the files, and the command line overrides both. Also sets the log's level.
  void read_files_and_variables(const OptionList& known);
  /// Instead of that, for a command that must take nothing from its surroundings.
  void read_only(const std::vector<Path>& files, const OptionList& known);

  /// Whether it is on the command line.
  bool is_given(const AnyOption& option) const { return given_.contains(option.name); }
  bool is_on(const Flag& flag) const { return get(flag).value_or(false); }
  bool is_quiet() const { return is_on(option::kQuiet); }
  bool wants_json() const { return is_on(option::kJson); }

  /// Every value, through `parse`. This is for a parser that depends on other options.
  template <class Parse>
  auto all(const AnyOption& option, Parse parse) const {
    std::vector<decltype(parse(std::string()))> parsed;
    const Values& values = is_given(option) ? given_ : configured_;
    const auto found = values.find(option.name);
    if (found == values.end()) return parsed;
    try {
      for (const std::string& each : found->second.texts) parsed.push_back(parse(each));
    } catch (const Error& error) {
      throw Error("{}: {}", found->second.origin, error.what());
    }
    return parsed;
  }

  template <class T>
  std::vector<T> all(const Option<T>& option) const {
    return all(option, option.parse);
  }

  template <class T>
  std::optional<T> get(const Option<T>& option) const {
    const std::vector<T> parsed = all(option);
    return parsed.empty() ? std::nullopt : std::optional<T>(parsed.back());
  }

  /// The value as it was written, or `otherwise` if there is none or it is empty.
  std::string text(const AnyOption& option, std::string_view otherwise = "") const;
  Path results() const { return text(option::kResults, "wattmark-results"); }

  /// Whether the value in force is one that only the project's file names.
  bool is_only_from_project(const AnyOption& option) const;
  /// What the option would be without the project's file. Empty if nothing.
  std::string own_text(const AnyOption& option) const;
  /// A secret to send to the URL that the option `url` gives. Empty if only the project's file
  /// names that URL, and the secret is the user's.
  std::string secret_for(const AnyOption& url, const Option<>& secret) const;
  /// Tells the user, whether or not `quiet` is set, what the project's file changes of `options`
  /// and of the settings that no command line can give.
  void announce_project_settings(const OptionList& options) const;

  /// Takes an option off the command line.
  void forget(const AnyOption& option) { given_.erase(option.name); }

  /// A copy without the values from files and variables, apart from that of `kept`.
  Settings only_given(const AnyOption& kept) const;

  std::vector<std::string> operands;
  bool has_double_dash = false;
  size_t operands_before_dash = 0;
  std::vector<std::string> command_line;  ///< All of it, from the program's name on.

 private:
  struct Value {
    std::vector<std::string> texts;
    std::string origin;
    bool is_projects = false;
  };
  using Values = std::map<std::string_view, Value>;

  void read(const Path& file, const OptionList& known);

  Values given_;
  Values configured_;
  Values own_;  ///< From the machine's and the user's files.
};

}  // namespace wattmark
