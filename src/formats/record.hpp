// Data of no fixed shape, from JSON or from a table's row. Looking up a missing key is safe.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wattmark {

struct Record {
  std::string key;
  std::string text;  ///< A scalar as it would be written; empty for anything else.
  std::vector<Record> children;
  bool exists = true;

  explicit operator bool() const { return exists; }
  const Record& operator[](std::string_view name) const;
  /// The child `name` if it exists, or else the child `fallback`.
  const Record& either(std::string_view name, std::string_view fallback) const {
    return (*this)[(*this)[name] ? name : fallback];
  }
  std::optional<double> number() const;
  std::vector<double> numbers() const;
};

/// A text that is one JSON document. Throws if it is not.
Record read_json(std::string_view text);

/// Nothing if the text is not one JSON document.
std::optional<Record> parse_record(std::string_view text);

struct JsonExtent {
  size_t length = 0;
  bool is_closed = false;
};

/// How far the object or list that `text` starts with goes. Unlike a parser, this finds the end of
/// one that has log lines inside it. One that is not closed stops where `next` starts, if given.
JsonExtent json_extent(std::string_view text, std::string_view next = "");

}  // namespace wattmark
