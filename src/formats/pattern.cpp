#include "formats/pattern.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "model/error.hpp"
#include "text/numbers.hpp"

namespace wattmark {

std::string Match::text(size_t group) const {
  return group < groups.size() ? std::string(groups[group]) : "";
}

std::optional<double> Match::number(size_t group) const {
  // Tools that follow the locale print a decimal comma, and none of them groups thousands.
  std::string digits = text(group);
  std::ranges::replace(digits, ',', '.');
  return parse_number(digits);
}

Pattern::Pattern(const std::string& regex) {
  RE2::Options options;
  options.set_log_errors(false);
  options.set_encoding(RE2::Options::EncodingLatin1);
  regex_ = std::make_shared<RE2>("(?m)" + regex, options);
  if (!regex_->ok()) throw Error("bad regular expression: {}", RE2(regex, options).error());
}

size_t Pattern::group_count() const {
  return regex_->NumberOfCapturingGroups();
}

Match Pattern::first(std::string_view text, size_t from) const {
  std::vector<re2::StringPiece> pieces(group_count() + 1);
  Match match;
  if (from <= text.size() &&
      regex_->Match({text.data(), text.size()}, from, text.size(), RE2::UNANCHORED, pieces.data(),
                    static_cast<int>(pieces.size()))) {
    for (const re2::StringPiece& piece : pieces)
      match.groups.emplace_back(piece.data(), piece.size());
  }
  return match;
}

std::vector<Match> Pattern::all(std::string_view text) const {
  std::vector<Match> matches;
  for (Match match = first(text); match;) {
    const std::string_view whole = matches.emplace_back(match).groups[0];
    match = first(text, whole.data() - text.data() + std::max<size_t>(whole.size(), 1));
  }
  return matches;
}

std::vector<std::string_view> Pattern::sections(std::string_view text) const {
  std::vector<std::string_view> found;
  for (const Match& match : all(text)) {
    const std::string_view rest = text.substr(match.groups[0].data() - text.data());
    if (!found.empty()) found.back().remove_suffix(rest.size());
    found.push_back(rest);
  }
  return found;
}

}  // namespace wattmark
