// JSON that wattmark wrote, read back. Private to this folder.
//
// RapidJSON reads a summary six times as fast as nlohmann-json, which is what lets a thousand runs
// be compared at once.
#pragma once

#include <rapidjson/document.h>

#include <string>
#include <string_view>

namespace wattmark::json {

using Value = rapidjson::Value;

/// Throws that the text is damaged, unless the condition holds.
void expect(bool condition);

/// These throw if the value is of another kind, or has no such member.
std::string_view text_of(const Value& value);
double number_of(const Value& value);
const Value& member(const Value& object, const char* key);

/// Null if there is none, or it is null.
const Value* find_member(const Value& object, const char* key);

class Document {
 public:
  /// Throws on what is not JSON. Nesting of any depth is safe.
  explicit Document(std::string_view text);
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;

  const Value& root() const { return tree_; }
  /// Throws if it is of a newer format.
  void check_format() const;

 private:
  /// Takes numbers as text, since RapidJSON's own conversion does not always give the same double.
  struct Tree : rapidjson::Document {
    bool RawNumber(const char* digits, rapidjson::SizeType length, bool copy);
  };

  std::string text_;
  Tree tree_;
};

}  // namespace wattmark::json
