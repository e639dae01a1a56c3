// JSON that wattmark wrote, read back. Private to this folder.
#pragma once

#include <string_view>

#include "text/json_reader.hpp"

namespace wattmark::json {

/// Throws "it is damaged or cut short" if the condition is false.
void expect(bool condition);

/// These throw if the value is of another kind, or has no such member.
std::string_view text_of(const Value& value);
double number_of(const Value& value);
const Value& member(const Value& object, std::string_view key);

/// Null if the object has no such member, or its value is JSON's null.
const Value* find_member(const Value& object, std::string_view key);

class Document : public Tree {
 public:
  /// Throws on what is not JSON.
  explicit Document(std::string_view text) : Tree(text) { expect(is_valid()); }

  /// Throws if it is of a newer format.
  void check_format() const;
};

}  // namespace wattmark::json
