#include "formats/record.hpp"

#include <map>

#include "model/error.hpp"
#include "text/json_reader.hpp"
#include "text/numbers.hpp"

namespace wattmark {
namespace {

/// A Record looks a key up by reading through them all.
constexpr size_t kMaxKeys = 2000;
/// Each takes over a hundred bytes of memory.
constexpr int kMaxValues = 4000000;

/// 1.50 and 15e-1 both give 1.5, so that parameters match however a tool's version spells them.
std::string number_text(std::string_view written) {
  const std::optional<double> value = parse_number(written);
  if (!value || written.find_first_of(".eE") == std::string_view::npos) return std::string(written);
  const std::string text = strf("{}", *value);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

Record record_of(const json::Value& value) {
  using Kind = json::Value::Kind;
  Record record{
      .key = std::string(value.key),
      .text = value.kind == Kind::number ? number_text(value.text) : std::string(value.text),
      .exists = value.kind != Kind::null};
  // iperf3 writes some keys twice, and the last counts.
  std::map<std::string_view, size_t> positions;
  for (const json::Value& child : value.children) {
    size_t position = record.children.size();
    if (value.kind == Kind::object) position = positions.emplace(child.key, position).first->second;
    if (positions.size() > kMaxKeys)
      throw Error("its JSON has an object of more than {} keys", kMaxKeys);
    if (position == record.children.size()) record.children.emplace_back();
    record.children[position] = record_of(child);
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

std::optional<Record> parse_record(std::string_view text) {
  const json::Tree tree(text);
  return tree.is_valid() ? std::optional(record_of(tree.root())) : std::nullopt;
}

JsonExtent json_extent(std::string_view text, std::string_view next) {
  int depth = 0;
  int values = 0;
  bool is_in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (i > 0 && !next.empty() && c == next[0] && text.substr(i).starts_with(next)) return {i};
    if (is_in_string) {
      if (c == '\\') ++i;
      is_in_string = c != '"' && c != '\n';
    } else if (c == '"') {
      is_in_string = true;
    } else if (c == '{' || c == '[' || c == ',') {
      if (c != ',') ++depth;
      if (++values > kMaxValues) throw Error("its JSON has more than {} values", kMaxValues);
    } else if ((c == '}' || c == ']') && --depth <= 0) {
      return {i + 1, true};
    }
  }
  return {text.size()};
}

Record read_json(std::string_view text) {
  std::optional<Record> record = parse_record(text.substr(0, json_extent(text).length));
  if (!record) throw Error("it is not JSON, or is cut short");
  return std::move(*record);
}

}  // namespace wattmark
