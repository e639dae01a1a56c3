#pragma once

#include <optional>
#include <string>
#include <vector>

namespace wattmark {

struct Parameter {
  std::string name;
  std::string type;
  std::string help;
  std::optional<std::string> usual;  ///< Nothing if the user must give it.
  std::optional<std::string> quick;
  std::vector<std::string> choices;

  static const std::vector<std::string>& types();

  /// The one spelling that is stored: sizes in bytes, durations in seconds, paths absolute.
  /// Throws if the text is not of this type.
  std::string checked(const std::string& text) const;
};

}  // namespace wattmark
