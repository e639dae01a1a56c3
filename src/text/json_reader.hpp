// JSON as a tree, parsed by RapidJSON.
//
// Only its event parser is used. Its own tree rounds some numbers wrongly, and in the last release
// (1.1.0) does not compile with GCC 14.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wattmark::json {

struct Value {
  enum class Kind { null, boolean, number, string, array, object };

  Kind kind = Kind::null;
  std::string_view key;   ///< Empty unless this is a member of an object.
  std::string_view text;  ///< A string's content, or a number or boolean as it was written.
  std::vector<Value> children;

  /// The member of that name, or a null if there is none.
  const Value& operator[](std::string_view name) const;
};

/// Owns the text that its values point into.
class Tree {
 public:
  /// Throws if the text is nested too deeply.
  explicit Tree(std::string_view text);
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;

  /// False if the text is not exactly one JSON document. The root is then null.
  bool is_valid() const { return is_valid_; }
  const Value& root() const { return root_; }

 private:
  std::string text_;
  Value root_;
  bool is_valid_ = false;
};

}  // namespace wattmark::json
