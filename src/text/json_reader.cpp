#include "text/json_reader.hpp"

#include <rapidjson/reader.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "model/error.hpp"

namespace wattmark::json {
namespace {

/// Parsing and walking a tree are recursive.
constexpr int kMaxDepth = 32;

struct TreeBuilder : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, TreeBuilder> {
  using Kind = Value::Kind;
  using Size = rapidjson::SizeType;

  bool Null() { return add(Kind::null, ""); }
  bool Bool(bool value) { return add(Kind::boolean, value ? "true" : "false"); }
  bool RawNumber(const char* text, Size size, bool /*copy*/) {
    return add(Kind::number, {text, size});
  }
  bool String(const char* text, Size size, bool /*copy*/) {
    return add(Kind::string, {text, size});
  }
  bool Key(const char* text, Size size, bool /*copy*/) {
    key = {text, size};
    return true;
  }
  bool StartObject() { return open(Kind::object); }
  bool StartArray() { return open(Kind::array); }
  bool EndObject(Size count) { return close(count); }
  bool EndArray(Size count) { return close(count); }

  bool add(Kind kind, std::string_view text) {
    stack.push_back({kind, std::exchange(key, {}), text});
    return true;
  }
  bool open(Kind kind) {
    if (++depth > kMaxDepth) throw Error("its JSON is nested too deeply");
    return add(kind, "");
  }
  bool close(Size count) {
    const auto first = stack.end() - count;
    std::prev(first)->children.assign(std::move_iterator(first), std::move_iterator(stack.end()));
    stack.erase(first, stack.end());
    --depth;
    return true;
  }

  std::vector<Value> stack;  ///< Each open object or array, followed by its children so far.
  std::string_view key;
  int depth = 0;
};

}  // namespace

const Value& Value::operator[](std::string_view name) const {
  static const Value missing;
  const auto found = std::ranges::find(children, name, &Value::key);
  return found != children.end() ? *found : missing;
}

Tree::Tree(std::string_view text) : text_(text.substr(text.starts_with("\uFEFF") ? 3 : 0)) {
  // The parser would take a NUL, such as a crash leaves in a file, for the end.
  if (text_.find('\0') != std::string::npos) return;
  constexpr unsigned kFlags = rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag;
  rapidjson::InsituStringStream stream(text_.data());
  TreeBuilder builder;
  is_valid_ = !rapidjson::Reader().Parse<kFlags>(stream, builder).IsError();
  if (is_valid_) root_ = std::move(builder.stack.front());
}

}  // namespace wattmark::json
