#include "store/json_document.hpp"

#include <charconv>

#include "model/error.hpp"
#include "model/run.hpp"

namespace wattmark::json {

void expect(bool condition) {
  if (!condition) throw Error("it is damaged or cut short");
}

std::string_view text_of(const Value& value) {
  expect(value.IsString());
  return {value.GetString(), value.GetStringLength()};
}

double number_of(const Value& value) {
  expect(value.IsNumber());
  return value.GetDouble();
}

const Value* find_member(const Value& object, const char* key) {
  expect(object.IsObject());
  const auto found = object.FindMember(key);
  return found != object.MemberEnd() && !found->value.IsNull() ? &found->value : nullptr;
}

const Value& member(const Value& object, const char* key) {
  const Value* found = find_member(object, key);
  if (found == nullptr) throw Error("it is damaged or cut short");
  return *found;
}

bool Document::Tree::RawNumber(const char* digits, rapidjson::SizeType length, bool /*copy*/) {
  double value = 0;
  return std::from_chars(digits, digits + length, value).ec == std::errc() && Double(value);
}

Document::Document(std::string_view text)
    : text_(text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0)) {
  constexpr unsigned kFlags = rapidjson::kParseInsituFlag | rapidjson::kParseIterativeFlag |
                              rapidjson::kParseNumbersAsStringsFlag;
  // The parser would take a NUL, such as a crash leaves in a file, for the end.
  expect(text_.find('\0') == std::string::npos);
  bool is_whole = false;
  auto parse = [&](const rapidjson::Document&) {
    rapidjson::InsituStringStream stream(text_.data());
    return is_whole = !rapidjson::Reader().Parse<kFlags>(stream, tree_).IsError();
  };
  tree_.Populate(parse);
  expect(is_whole);
}

void Document::check_format() const {
  const double format = number_of(member(root(), "format"));
  if (format <= kFormat) return;
  throw Error("it is in format {}, and this wattmark reads up to {}. Use a newer wattmark", format,
              kFormat);
}

}  // namespace wattmark::json
