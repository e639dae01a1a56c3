#include "model/secrets.hpp"

#include <array>
#include <cctype>

namespace wattmark {
namespace {

constexpr size_t kNowhere = std::string::npos;
constexpr std::string_view kSpaces = " \t\n";

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0;
}

bool is_name_character(char c) {
  return is_word_character(c) || c == '_' || c == '-' || c == '.';
}

/// Goes by the end of the name, so --token-file and --max-tokens are not secret.
bool is_secret_name(std::string_view name) {
  constexpr std::array kSecret{"token",      "password",    "passwd",       "passphrase",
                               "secret",     "apikey",      "accesskey",    "secretkey",
                               "privatekey", "authkey",     "licensekey",   "accountkey",
                               "credential", "credentials", "authorization"};
  // The tokens of language models.
  constexpr std::array kHarmless{"eostoken", "bostoken",  "padtoken",   "unktoken", "septoken",
                                 "clstoken", "masktoken", "stoptoken",  "pertoken", "imagetoken",
                                 "maxtoken", "newtoken",  "starttoken", "endtoken", "firsttoken"};
  std::string letters;
  for (const char c : name) {
    if (is_word_character(c))
      letters += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  }
  const auto is_its_end = [&](const char* ending) { return letters.ends_with(ending); };
  return std::ranges::any_of(kSecret, is_its_end) && std::ranges::none_of(kHarmless, is_its_end);
}

/// Hugging Face's, GitHub's, GitLab's and OpenAI's.
bool is_known_token(std::string_view word) {
  constexpr std::array kPrefixes{"hf_", "ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "sk-"};
  size_t run = 0;
  size_t longest = 0;
  for (const char c : word) {
    run = is_word_character(c) ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  return longest >= 20 &&
         std::ranges::any_of(kPrefixes, [&](const char* each) { return word.starts_with(each); });
}

struct Span {
  size_t begin = kNowhere;
  size_t end = kNowhere;
};

/// A value inside a script, a query or a header.
Span value_from(std::string_view text, size_t begin) {
  if (begin >= text.size()) return {};
  if (text[begin] == '"' || text[begin] == '\'')
    return {begin + 1, std::min(text.find(text[begin], begin + 1), text.size())};
  return {begin, std::min(text.find_first_of(" \t\n&;|\"')", begin), text.size())};
}

/// The value that follows a secret's name.
Span value_after(std::string_view text, Span name, bool is_script) {
  const std::string_view rest = text.substr(name.end);
  if (rest.starts_with('=')) {
    if (name.begin == 0 && !is_script) return {name.end + 1, text.size()};
    return value_from(text, name.end + 1);
  }
  if (rest.starts_with(": ") || rest.starts_with("\":")) {
    size_t begin = text.find_first_not_of(kSpaces, name.end + 2);
    for (const std::string_view scheme : {"Bearer ", "Basic ", "Token ", "token "}) {
      if (begin != kNowhere && text.substr(begin).starts_with(scheme)) begin += scheme.size();
    }
    return value_from(text, begin);
  }
  const size_t next = text.find_first_not_of(kSpaces, name.end);
  const bool is_option = text[name.begin] == '-' && next > name.end && next != kNowhere;
  return is_option && text[next] != '-' ? value_from(text, next) : Span{};
}

/// The password of a URL whose scheme is `scheme`. Over HTTP, a user's name alone is a token.
Span password_in_url(std::string_view text, Span scheme) {
  const size_t begin = scheme.end + 3;
  const std::string_view authority =
      text.substr(begin, text.find_first_of("/ \t\n", begin) - begin);
  const size_t at = authority.rfind('@');
  const size_t colon = authority.find(':');
  if (at == kNowhere) return {};
  if (colon < at) return {begin + colon + 1, begin + at};
  return text.substr(scheme.begin).starts_with("http") ? Span{begin, begin + at} : Span{};
}

std::string masked_text(std::string_view text, bool is_script) {
  std::string shown;
  size_t copied = 0;
  for (size_t at = 0; at < text.size();) {
    const Span word{
        at, static_cast<size_t>(std::find_if_not(text.begin() + at, text.end(), is_name_character) -
                                text.begin())};
    const std::string_view name = text.substr(at, word.end - at);
    at = std::max(word.end, at + 1);
    Span secret;
    if (text.substr(word.end).starts_with("://")) {
      secret = password_in_url(text, word);
    } else if (is_known_token(name)) {
      secret = word;
    } else if (is_secret_name(name)) {
      secret = value_after(text, word, is_script);
    }
    // In a script, $NAME says where the secret is, and not what it is.
    if (secret.begin >= secret.end || (is_script && text[secret.begin] == '$')) continue;
    shown.append(text.substr(copied, secret.begin - copied)).append(kMask);
    copied = at = secret.end;
  }
  return shown.append(text.substr(copied));
}

}  // namespace

std::vector<std::string> masked(std::vector<std::string> arguments) {
  std::string before;
  for (std::string& argument : arguments) {
    const bool follows_option =
        before.starts_with('-') && std::ranges::all_of(before, is_name_character);
    const bool is_value = follows_option && is_secret_name(before) && !argument.starts_with("--");
    const bool is_script = follows_option && before.size() <= 4 && before.ends_with('c');
    before =
        std::exchange(argument, is_value ? std::string(kMask) : masked_text(argument, is_script));
  }
  return arguments;
}

Plan masked(Plan plan) {
  // A manifest may pass a secret parameter under any name.
  const auto mask_value = [](std::vector<std::string>& command, const std::string& value) {
    for (std::string& argument : command) {
      for (size_t at = 0;
           value.size() > kMask.size() && (at = argument.find(value, at)) != kNowhere;
           at += kMask.size()) {
        argument.replace(at, value.size(), kMask);
      }
    }
  };
  for (auto& [name, value] : plan.parameters) {
    if (is_secret_name(name) && !value.empty()) {
      mask_value(plan.command, value);
      if (plan.service) mask_value(plan.service->command, value);
      value = kMask;
    }
    value = masked_text(value, false);
  }
  plan.command = masked(std::move(plan.command));
  if (plan.service) {
    plan.service->command = masked(std::move(plan.service->command));
    plan.service->ready_url = masked_text(plan.service->ready_url, false);
  }
  return plan;
}

}  // namespace wattmark
