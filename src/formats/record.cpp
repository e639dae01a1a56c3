#include "formats/record.hpp"

#include <nlohmann/json.hpp>

#include "formats/pattern.hpp"
#include "model/error.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr int kDeepest = 32;
/// The parser's time grows with the square of an object's keys.
constexpr int kMostKeys = 2000;
/// Each takes over a hundred bytes of memory.
constexpr int kMostValues = 4000000;

/// The length of the value that `text` starts with, or nothing if it does not end.
std::optional<size_t> extent_of(std::string_view text) {
  int depth = 0;
  int values = 0;
  std::array<int, kDeepest + 1> keys{};
  bool is_in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (is_in_string) {
      if (c == '\\') ++i;
      is_in_string = c != '"' && c != '\n';
    } else if (c == '"') {
      is_in_string = true;
    } else if (c == '{' || c == '[') {
      if (++depth > kDeepest) throw Error("its JSON is nested too deeply");
      keys.at(depth) = 0, ++values;
    } else if ((c == '}' || c == ']') && --depth <= 0) {
      return i + 1;
    }
    if (is_in_string) continue;
    if (c == ':' && ++keys.at(depth) > kMostKeys)
      throw Error("its JSON has an object of more than {} keys", kMostKeys);
    if (c == ',' && ++values > kMostValues)
      throw Error("its JSON has more than {} values", kMostValues);
  }
  return std::nullopt;
}

/// Without the lines that a tool's other stream put in, and the nan and inf that C's printf gives.
std::string repaired(std::string_view json) {
  static const Pattern is_json(R"(^(["{}\],]|\[\s*($|[{"])|-?[0-9.eE+-]+,?$))");
  static const Pattern not_a_number(R"([:,\[]\s*(-?(?:nan|inf|NaN|Infinity))\b)");
  static const Pattern bracket_then_log(R"(^([\]\[}][\]\[},]*)[A-Za-z~.])");
  std::string kept;
  for (std::string_view line : split(json, '\n')) {
    if (const Match glued = bracket_then_log.first(line)) line = glued.groups[1];
    if (!is_json.first(line)) continue;
    while (const Match match = not_a_number.first(line)) {
      const size_t at = match.groups[1].data() - line.data();
      kept.append(line.substr(0, at)).append("null");
      line.remove_prefix(at + match.groups[1].size());
    }
    kept.append(line).append("\n");
  }
  return kept;
}

Record record_of(const nlohmann::ordered_json& value, std::string key = "") {
  Record record{.key = std::move(key), .exists = !value.is_null()};
  if (value.is_structured()) {
    for (const auto& item : value.items())
      record.children.push_back(record_of(item.value(), item.key()));
  } else if (record.exists) {
    record.text = value.is_string() ? value.get<std::string>() : value.dump();
  }
  return record;
}

}  // namespace

const Record& Record::operator[](std::string_view name) const {
  static const Record nothing{.exists = false};
  for (const Record& child : children) {
    if (child.key == name) return child;
  }
  return nothing;
}

std::optional<double> Record::number() const {
  return parse_number(text);
}

std::vector<double> Record::numbers() const {
  std::vector<double> found;
  for (const Record& child : children) {
    if (const std::optional<double> value = child.number()) found.push_back(*value);
  }
  return found;
}

Record read_json(std::string_view text) {
  // Finding its end also limits its depth.
  const auto value = nlohmann::ordered_json::parse(
      text.substr(0, extent_of(text).value_or(text.size())), nullptr, false);
  if (value.is_discarded()) throw Error("it is not JSON, or is cut short");
  return record_of(value);
}

std::vector<Record> json_objects_in(std::string_view text, std::string_view signature) {
  static const Pattern start(R"(^[ \t]*((?:\[\s*)?\{\s*(?:"|\z)))");
  std::vector<Record> objects;
  for (Match match = start.first(text); match; match = start.first(text)) {
    text.remove_prefix(match.groups[1].data() - text.data());
    const std::optional<size_t> length = extent_of(text);
    if (!length) throw Error("its JSON is cut short");
    const std::string_view json = text.substr(0, *length);
    text.remove_prefix(*length);
    if (!contains(json, signature)) continue;
    auto value = nlohmann::ordered_json::parse(json, nullptr, false);
    if (value.is_discarded()) value = nlohmann::ordered_json::parse(repaired(json), nullptr, false);
    if (value.is_discarded()) throw Error("its JSON is damaged");
    if (!value.is_array()) objects.push_back(record_of(value));
    for (size_t i = 0; value.is_array() && i < value.size(); ++i)
      objects.push_back(record_of(value[i]));
  }
  return objects;
}

}  // namespace wattmark
