#include "text/json_writer.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "model/strf.hpp"
#include "model/utf8.hpp"

namespace wattmark {

void JsonWriter::new_line() {
  out_ += '\n';
  out_.append(static_cast<size_t>(depth_) * 2, ' ');
}

void JsonWriter::begin_value() {
  constexpr size_t kPiece = size_t{256} << 10;
  if (out_.size() >= kPiece && sink_) {
    sink_(out_);
    out_.clear();
  }
  if (std::exchange(follows_key_, false) || depth_ == 0) return;
  if (!is_first_) out_ += depth_ <= line_depth_ ? "," : ", ";
  if (depth_ <= line_depth_) new_line();
  is_first_ = false;
}

void JsonWriter::open(char bracket) {
  begin_value();
  out_ += bracket;
  ++depth_;
  is_first_ = true;
}

void JsonWriter::close(char bracket) {
  if (depth_-- <= line_depth_ && !is_first_) new_line();
  out_ += bracket;
  is_first_ = false;
}

void JsonWriter::key(std::string_view name) {
  text(name);
  out_ += ": ";
  follows_key_ = true;
}

void JsonWriter::text(std::string_view value) {
  begin_value();
  out_ += '"';
  const auto is_plain = [](char c) { return c >= ' ' && c < 127 && c != '"' && c != '\\'; };
  if (std::ranges::all_of(value, is_plain)) out_ += std::exchange(value, {});
  while (!value.empty()) {
    const Character next = first_character(value);
    if (next.point == '"' || next.point == '\\') {
      out_ += {'\\', value[0]};
    } else if (is_control(next.point) || next.point == kReplacementCharacter) {
      out_ += strf("\\u{:04x}", static_cast<unsigned>(next.point));
    } else {
      out_ += value.substr(0, next.size);
    }
    value.remove_prefix(next.size);
  }
  out_ += '"';
}

void JsonWriter::number(double value) {
  begin_value();
  if (!std::isfinite(value)) {
    out_ += "null";
    return;
  }
  std::array<char, 32> digits{};
  char* const end = digits.data() + digits.size();
  const bool is_whole = std::abs(value) < 9e15 && value == std::trunc(value);
  const auto written = is_whole ? std::to_chars(digits.data(), end, static_cast<long long>(value))
                                : std::to_chars(digits.data(), end, value);
  out_.append(digits.data(), written.ptr);
}

void JsonWriter::truth(bool value) {
  begin_value();
  out_ += value ? "true" : "false";
}

void JsonWriter::copy(const json::Value& value) {
  using Kind = json::Value::Kind;
  if (value.kind == Kind::string) return text(value.text);
  if (value.kind != Kind::object && value.kind != Kind::array) {
    begin_value();
    out_ += value.kind == Kind::null ? "null" : value.text;
    return;
  }
  const bool is_object = value.kind == Kind::object;
  open(is_object ? '{' : '[');
  for (const json::Value& child : value.children) {
    if (is_object) key(child.key);
    copy(child);
  }
  close(is_object ? '}' : ']');
}

}  // namespace wattmark
