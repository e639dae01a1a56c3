#include "text/placeholders.hpp"

#include <array>
#include <optional>
#include <utility>

#include "model/error.hpp"
#include "model/strf.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

/// The position of the value whose {NAME} the text starts with.
std::optional<size_t> placeholder_at(std::string_view text, const Named<std::string>& values) {
  for (size_t i = 0; i < values.size() && text.starts_with('{'); ++i) {
    if (text.substr(1).starts_with(values[i].first + '}')) return i;
  }
  return std::nullopt;
}

/// Follows a script's quotes and brackets, since a value is quoted differently inside each.
class ShellNesting {
 public:
  /// Takes the next token, and returns its length.
  size_t pass(std::string_view script) {
    const char c = script[0];
    const Inside inside = open_.back();
    const bool starts_word = std::exchange(is_between_words_, contains(" \t\n;&|(", {&c, 1}));
    if (script.starts_with("${")) return 2;
    if (closes(c)) {
      open_.pop_back();
    } else if (inside == Inside::single_quotes) {
      return 1;
    } else if (c == '\\') {
      return 2;
    } else if (script.starts_with("$(")) {
      open_.push_back(Inside::brackets);
      return 2;
    } else if (c == '`') {
      is_lost_ = true;
    } else if (inside != Inside::double_quotes) {
      if (c == '#' && starts_word) return std::min(script.find('\n'), script.size());
      if (script.starts_with("<<")) is_lost_ = true;
      if (c == '\'') open_.push_back(Inside::single_quotes);
      if (c == '"') open_.push_back(Inside::double_quotes);
      if (c == '(') open_.push_back(Inside::brackets);
    }
    return 1;
  }

  std::string quoted(const std::string& value) const {
    std::string word = shell_quoted(value);
    if (word == value) return word;
    if (is_lost_) {
      throw Error(
          "the value '{}' cannot be quoted after a here-document or a backtick. Set a variable to "
          "it at the script's start, and use that",
          value);
    }
    // The quotes that are open are closed around it.
    if (open_.back() == Inside::double_quotes) return strf("\"{}\"", word);
    return open_.back() == Inside::single_quotes ? strf("'{}'", word) : word;
  }

 private:
  enum class Inside { nothing, single_quotes, double_quotes, brackets };

  bool closes(char c) const {
    switch (open_.back()) {
      case Inside::nothing: return false;
      case Inside::single_quotes: return c == '\'';
      case Inside::double_quotes: return c == '"';
      default: return c == ')';
    }
  }

  std::vector<Inside> open_{Inside::nothing};  ///< The innermost is last.
  bool is_between_words_ = true;
  bool is_lost_ = false;  ///< It has met syntax that it does not follow.
};

std::string script_with_values(std::string_view script, const Named<std::string>& values) {
  if (const std::optional<size_t> whole = placeholder_at(script, values);
      whole && script.size() == values[*whole].first.size() + 2)
    return values[*whole].second;
  std::string result;
  ShellNesting nesting;
  while (!script.empty()) {
    const std::optional<size_t> found = placeholder_at(script, values);
    const size_t length = found ? values[*found].first.size() + 2 : nesting.pass(script);
    result += found ? nesting.quoted(values[*found].second) : std::string(script.substr(0, length));
    script.remove_prefix(std::min(length, script.size()));
  }
  return result;
}

}  // namespace

std::string with_values(std::string_view text, const Named<std::string>& values) {
  std::string result;
  while (!text.empty()) {
    const std::optional<size_t> found = placeholder_at(text, values);
    const size_t plain = text.starts_with("${") ? 2 : 1;
    result += found ? values[*found].second : text.substr(0, plain);
    text.remove_prefix(found ? values[*found].first.size() + 2 : plain);
  }
  return result;
}

std::vector<std::string> command_with_values(std::vector<std::string> arguments,
                                             const Named<std::string>& values) {
  const std::vector<bool> is_script = which_are_scripts(arguments);
  for (size_t i = 0; i < arguments.size(); ++i)
    arguments[i] =
        is_script[i] ? script_with_values(arguments[i], values) : with_values(arguments[i], values);
  return arguments;
}

std::vector<bool> which_are_scripts(const std::vector<std::string>& arguments) {
  constexpr std::array kShells{"sh", "bash", "dash", "ash", "ksh", "zsh", "csh", "tcsh", "fish"};
  std::vector<bool> found;
  bool follows_shell = false;
  bool is_script = false;
  for (const std::string& word : arguments) {
    found.push_back(is_script);
    if (is_script && !word.starts_with('-')) follows_shell = is_script = false;
    const bool asks_for_script = word.starts_with('-') && contains(word, "c") &&
                                 std::all_of(word.begin() + 1, word.end(), is_letter);
    is_script = is_script || (follows_shell && asks_for_script);
    follows_shell = follows_shell || is_in(word.substr(word.rfind('/') + 1), kShells);
  }
  return found;
}

}  // namespace wattmark
