#include "text/words.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "model/strf.hpp"

namespace wattmark {
namespace {

constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

constexpr bool is_space(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

/// The length of the ECMA-48 sequence that `text` starts with.
size_t escape_length(std::string_view text) {
  if (text.size() < 2) return text.size();
  size_t end = 2;
  if (text[1] == '[') {
    while (end < text.size() && text[end] >= ' ' && text[end] < '@') ++end;
  } else if (text[1] == ']') {
    while (end < text.size() && text[end] != '\a' && text[end - 1] != '\x1b') ++end;
  } else {
    end = 1;
    while (end < text.size() && text[end] >= ' ' && text[end] < '0') ++end;
  }
  return std::min(end + 1, text.size());
}

}  // namespace

std::string_view trim(std::string_view text) {
  while (!text.empty()) {
    if (is_space(text.front())) {
      text.remove_prefix(1);
    } else if (is_space(text.back())) {
      text.remove_suffix(1);
    } else if (text.starts_with(kNoBreakSpace)) {
      text.remove_prefix(kNoBreakSpace.size());
    } else if (text.ends_with(kNoBreakSpace)) {
      text.remove_suffix(kNoBreakSpace.size());
    } else {
      break;
    }
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lowered;
}

std::string upper_case(std::string_view text) {
  std::string raised(text);
  for (char& c : raised) {
    if (c >= 'a' && c <= 'z') c = static_cast<char>(c - 'a' + 'A');
  }
  return raised;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (true) {
    const size_t end = text.find(separator);
    pieces.push_back(trim(text.substr(0, end)));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  for (text = trim(text); !text.empty(); text = trim(text.substr(words.back().size()))) {
    size_t end = 0;
    while (end < text.size() && !is_space(text[end]) &&
           !text.substr(end).starts_with(kNoBreakSpace)) {
      ++end;
    }
    words.push_back(text.substr(0, end));
  }
  return words;
}

std::string shell_quoted(const std::string& word) {
  const auto is_plain = [](char c) {
    return is_letter(c) || is_digit(c) || contains("_@%+=:,./-", {&c, 1});
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  return strf("'{}'", replace_all(word, "'", "'\\''"));
}

std::vector<std::string> shell_words(std::string_view line) {
  std::vector<std::string> words;
  bool is_in_word = false;
  char quote = 0;
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    const bool is_space = quote == 0 && (c == ' ' || c == '\t' || c == '\n');
    if (!std::exchange(is_in_word, !is_space) && !is_space) words.emplace_back();
    if (is_space) continue;
    if (c == quote || (quote == 0 && (c == '"' || c == '\''))) {
      quote = quote == 0 ? c : '\0';
    } else {
      const bool escapes = c == '\\' && quote != '\'' && i + 1 < line.size() &&
                           (quote == 0 || line[i + 1] == '"' || line[i + 1] == '\\');
      words.back() += escapes ? line[++i] : c;
    }
  }
  return words;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string replace_all(std::string_view text, std::string_view old, std::string_view replacement) {
  std::string result;
  for (size_t at = text.find(old); at != std::string_view::npos; at = text.find(old)) {
    result.append(text.substr(0, at)).append(replacement);
    text.remove_prefix(at + old.size());
  }
  return result.append(text);
}

std::string without_escapes(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const size_t escape = std::min(text.find('\x1b'), text.size());
    plain += text.substr(0, escape);
    text.remove_prefix(escape);
    text.remove_prefix(escape_length(text));
  }
  return plain;
}

std::string suggestion(std::string_view word, const std::vector<std::string>& known) {
  const std::string lowered = lower_case(word.substr(0, 100));
  const std::string* best = nullptr;
  // Two edits turn one word of three letters into almost any other.
  const size_t short_size = word.starts_with("--") ? 5 : 4;
  size_t fewest_edits = word.size() <= short_size ? 2 : 3;
  for (const std::string& candidate : known) {
    // The first words of a long name are a better match than any misspelling.
    const bool is_prefix =
        lower_case(candidate).starts_with(lowered + ' ') && contains(lowered, " ");
    const size_t edits = is_prefix ? 0 : edit_distance(lowered, lower_case(candidate));
    if (edits < fewest_edits) {
      fewest_edits = edits;
      best = &candidate;
    }
  }
  return best != nullptr ? strf(" Did you mean '{}'?", *best) : "";
}

std::string digest_of(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  return strf("{:016x}", hash);
}

bool is_naturally_before(std::string_view one, std::string_view other) {
  return strverscmp(std::string(one).c_str(), std::string(other).c_str()) < 0;
}

}  // namespace wattmark
