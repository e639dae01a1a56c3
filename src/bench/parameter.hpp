#pragma once

#include <optional>
#include <string>
#include <vector>

namespace wattmark {

struct Parameter {
  std::string name;
  std::string type;
  std::string help;
  std::optional<std::string> default_value;  ///< Nothing if the user must give it.
  bool is_optional = false;                  ///< Unless this is set. Its value is then empty.
  std::optional<std::string> quick;
  std::vector<std::string> choices;

  static std::vector<std::string> types();
  bool is_path() const { return type == "file" || type == "folder"; }

  /// The value in the form that is stored: sizes in bytes, durations in seconds, paths absolute.
  /// Throws if the text is not of this type.
  std::string checked(const std::string& text) const;
};

}  // namespace wattmark
