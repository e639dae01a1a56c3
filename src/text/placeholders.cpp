#include "text/placeholders.hpp"

#include <optional>

#include "model/strf.hpp"

namespace wattmark {
namespace {

/// The position of the value whose {NAME} the text starts with.
std::optional<size_t> placeholder_at(std::string_view text, const Named<std::string>& values) {
  for (size_t i = 0; i < values.size() && text.starts_with('{'); ++i) {
    if (text.substr(1).starts_with(values[i].first + '}')) return i;
  }
  return std::nullopt;
}

/// Follows a script's quotes and brackets, since each needs a reference written in its own way.
class ShellNesting {
 public:
  /// Takes the next token, and returns its length.
  size_t pass(std::string_view script) {
    const char c = script[0];
    const Inside inside = open_.back();
    if (closes(c)) {
      open_.pop_back();
    } else if (inside == Inside::single_quotes) {
      return 1;
    } else if (c == '\\') {
      return 2;
    } else if (script.starts_with("$((")) {
      append(open_, {Inside::arithmetic, Inside::arithmetic});
      return 3;
    } else if (script.starts_with("$(")) {
      open_.push_back(Inside::brackets);
      return 2;
    } else if (inside != Inside::double_quotes) {
      if (c == '\'') open_.push_back(Inside::single_quotes);
      if (c == '"') open_.push_back(Inside::double_quotes);
      if (c == '(') open_.push_back(inside == Inside::arithmetic ? inside : Inside::brackets);
    }
    return 1;
  }

  std::string reference_to(size_t argument) const {
    std::string plain = strf("${{{}}}", argument);
    switch (open_.back()) {
      case Inside::double_quotes:
      case Inside::arithmetic: return plain;
      case Inside::single_quotes: return strf("'\"{}\"'", plain);
      default: return strf("\"{}\"", plain);
    }
  }

 private:
  enum class Inside { nothing, single_quotes, double_quotes, brackets, arithmetic };

  bool closes(char c) const {
    switch (open_.back()) {
      case Inside::nothing: return false;
      case Inside::single_quotes: return c == '\'';
      case Inside::double_quotes: return c == '"';
      default: return c == ')';
    }
  }

  std::vector<Inside> open_{Inside::nothing};  ///< The innermost is last.
};

}  // namespace

std::string with_values(std::string_view text, const Named<std::string>& values) {
  std::string result;
  while (!text.empty()) {
    const std::optional<size_t> found = placeholder_at(text, values);
    result += found ? values[*found].second : text.substr(0, 1);
    text.remove_prefix(found ? values[*found].first.size() + 2 : 1);
  }
  return result;
}

std::vector<std::string> shell_command_with(std::string_view script,
                                            const Named<std::string>& values) {
  std::string result;
  ShellNesting nesting;
  while (!script.empty()) {
    const std::optional<size_t> found = placeholder_at(script, values);
    const size_t length = found ? values[*found].first.size() + 2 : nesting.pass(script);
    result += found ? nesting.reference_to(*found + 1) : std::string(script.substr(0, length));
    script.remove_prefix(std::min(length, script.size()));
  }
  std::vector<std::string> arguments{"sh", "-c", result, "sh"};
  for (const auto& each : values) arguments.push_back(each.second);
  return arguments;
}

}  // namespace wattmark
