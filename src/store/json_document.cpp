#include "store/json_document.hpp"

#include <charconv>

#include "model/error.hpp"
#include "model/run.hpp"

namespace wattmark::json {

void expect(bool condition) {
  if (!condition) throw Error("it is damaged or cut short");
}

std::string_view text_of(const Value& value) {
  expect(value.kind == Value::Kind::string);
  return value.text;
}

double number_of(const Value& value) {
  expect(value.kind == Value::Kind::number);
  double number = 0;
  expect(std::from_chars(value.text.begin(), value.text.end(), number).ec == std::errc());
  return number;
}

const Value* find_member(const Value& object, std::string_view key) {
  expect(object.kind == Value::Kind::object);
  for (const Value& child : object.children) {
    if (child.key == key) return child.kind != Value::Kind::null ? &child : nullptr;
  }
  return nullptr;
}

const Value& member(const Value& object, std::string_view key) {
  const Value* found = find_member(object, key);
  if (found == nullptr) throw Error("it is damaged or cut short");
  return *found;
}

void Document::check_format() const {
  const double format = number_of(member(root(), "format"));
  if (format <= kFormat) return;
  throw Error("it is in format {}, and this wattmark reads up to {}. Use a newer wattmark", format,
              kFormat);
}

}  // namespace wattmark::json
