#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wattmark {

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}
constexpr bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/// Without white space at either end, no-break spaces included.
std::string_view trim(std::string_view text);

/// ASCII letters only.
std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);

/// Trimmed pieces, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The pieces between runs of white space.
std::vector<std::string_view> words_of(std::string_view text);

/// Quoted if necessary, so that a POSIX shell reads it as one argument.
std::string shell_quoted(const std::string& word);

/// Split as a shell would, with quotes and backslashes and no expansion.
std::vector<std::string> shell_words(std::string_view line);

bool contains(std::string_view text, std::string_view part);

/// `old` must not be empty.
std::string replace_all(std::string_view text, std::string_view old, std::string_view replacement);

/// Without the escape sequences that colour a terminal or move its cursor.
std::string without_escapes(std::string_view text);

/// 16 hexadecimal digits, from 64-bit FNV-1a. It tells texts apart, and is no defence against
/// forgery.
std::string digest_of(std::string_view text);

/// As people order names: run2 comes before run10.
bool is_naturally_before(std::string_view one, std::string_view other);

/// " Did you mean 'x'?" if `word` looks like a misspelling of one of `known`, or else nothing.
std::string suggestion(std::string_view word, const std::vector<std::string>& known);

}  // namespace wattmark
