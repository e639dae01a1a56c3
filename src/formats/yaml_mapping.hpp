#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wattmark {

struct YamlEntry {
  enum class Kind { empty, plain, quoted, list };

  std::string key;  ///< Nested keys are joined with '.'.
  size_t line = 0;
  Kind kind = Kind::empty;
  bool has_nested_items = false;    ///< A list holds a mapping or a list.
  std::vector<std::string> values;  ///< One for a scalar; a list's scalars for a list.
};

/// The entries of a YAML mapping, in order, repeats included. An empty file has none.
/// Throws, naming `file` and the line.
std::vector<YamlEntry> read_yaml_mapping(std::string_view bytes, const std::string& file);

}  // namespace wattmark
