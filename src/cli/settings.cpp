#include "cli/settings.hpp"

#include <algorithm>
#include <set>

#include "cli/output.hpp"
#include "formats/yaml_mapping.hpp"
#include "launch/tmux.hpp"
#include "os/environment.hpp"
#include "os/http.hpp"
#include "os/log.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr Log kLog("cli");

std::string variable_for(std::string_view key) {
  std::string name = "WATTMARK_" + upper_case(key);
  std::ranges::replace(name, '-', '_');
  return name;
}

}  // namespace

std::vector<Path> Settings::own_files() {
  std::vector<Path> files{kMachineFile};
  if (const std::optional<std::string> config = user_folder("XDG_CONFIG_HOME", ".config"))
    files.push_back(Path(*config) / "wattmark/config.yaml");
  return files;
}

void Settings::give(const AnyOption& option, std::string text) {
  Value& value = given_[option.name];
  value.origin = option.dashed();
  if (!option.is(option::kRepeats)) value.texts.clear();
  value.texts.push_back(std::move(text));
}

void Settings::read_files_and_variables(const OptionList& known) {
  if (!is_on(option::kNoConfig)) {
    for (const Path& file : own_files()) {
      if (is_present(file)) read(file, known);
    }
    own_ = configured_;
    if (is_present(kProjectFile)) read(kProjectFile, known);
  }
  for (const AnyOption& option : known) {
    const std::string variable = variable_for(option.name);
    const auto look_up = option.is(option::kSecret) ? take_secret_variable : environment_variable;
    const std::string value = look_up(variable.c_str()).value_or("");
    if (!value.empty()) configured_[option.name] = {{value}, variable};
  }
  const LogLevel default_level = is_quiet() ? LogLevel::error : LogLevel::warn;
  set_log_level(get(option::kLogLevel).value_or(default_level));
  Values in_force = given_;
  in_force.insert(configured_.begin(), configured_.end());
  for (const auto& [key, value] : in_force)
    kLog(LogLevel::debug, "{} is set by {}", key, value.origin);
}

void Settings::read_only(const std::vector<Path>& files, const OptionList& known) {
  for (const Path& file : files) read(file, known);
}

void Settings::read(const Path& file, const OptionList& known) {
  std::set<std::string> seen;
  for (YamlEntry& entry : read_yaml_mapping(read_file(file, size_t{1} << 20), file.string())) {
    const std::string place = strf("{}:{}", file.string(), entry.line);
    std::string key = lower_case(entry.key);
    std::ranges::replace(key, '_', '-');
    // "carbon: gb: London" is a nested mapping, whose key is read as "carbon.gb".
    const std::string outer_key = key.substr(0, key.find('.'));
    const auto found = std::find(known.begin(), known.end(), AnyOption{outer_key});
    if (found == known.end()) {
      std::vector<std::string> names;
      for (const AnyOption& each : known) names.emplace_back(each.name);
      throw Error("{}: unknown setting '{}'.{}", place, entry.key, suggestion(key, names));
    }
    if (key != outer_key)
      throw Error("{}: {} takes one value, with no space after a colon in it", place, outer_key);
    if (!seen.insert(key).second) throw Error("{}: {} is set twice", place, key);
    if (entry.kind == YamlEntry::Kind::list && found->is(option::kCommaList)) {
      entry.values = {join(entry.values, ",")};
    } else if (entry.kind == YamlEntry::Kind::list && !found->is(option::kRepeats)) {
      throw Error("{}: {} takes one value, not a list", place, key);
    }
    // A key with no value undoes what a more general file set.
    configured_[found->name] = {std::move(entry.values), strf("{}: {}", place, key),
                                file == kProjectFile};
  }
}

bool Settings::is_only_from_project(const AnyOption& option) const {
  const auto found = configured_.find(option.name);
  if (is_given(option) || found == configured_.end() || !found->second.is_projects) return false;
  const auto own = own_.find(option.name);
  return own == own_.end() ? !found->second.texts.empty()
                           : own->second.texts != found->second.texts;
}

std::string Settings::own_text(const AnyOption& option) const {
  if (!is_only_from_project(option)) return text(option);
  const auto own = own_.find(option.name);
  return own == own_.end() || own->second.texts.empty() ? "" : own->second.texts.back();
}

std::string Settings::secret_for(const AnyOption& url, const Option<>& secret) const {
  std::string value = get(secret).value_or("");
  if (value.empty() || text(url).empty() || !is_only_from_project(url) ||
      configured_.at(secret.name).is_projects)
    return value;
  say(strf(
      "note: your {} is not sent to {}, which only ./{} names. If you trust it, set {} to it.\n",
      secret.name, printable(without_secrets(text(url))), kProjectFile, variable_for(url.name)));
  return "";
}

void Settings::announce_project_settings(const OptionList& options) const {
  std::vector<std::string> names;
  for (const AnyOption& each : list_of(options, option::kOnlySettings)) {
    if (each.is(option::kAnnounced) && is_only_from_project(each)) names.emplace_back(each.name);
  }
  // The wattmark that started the pane has said it already.
  if (names.empty() || is_in_pane()) return;
  if (is_only_from_project(option::kQuiet)) names.emplace_back(option::kQuiet.name);
  say(strf("note: ./{} sets {}. --no-config ignores it.\n", kProjectFile, join(names, ", ")));
}

Settings Settings::only_given(const AnyOption& kept) const {
  Settings copy = *this;
  std::erase_if(copy.configured_, [&](const auto& entry) { return entry.first != kept.name; });
  return copy;
}

std::string Settings::text(const AnyOption& option, std::string_view otherwise) const {
  const std::vector<std::string> texts = all(option, parse_text);
  return texts.empty() || texts.back().empty() ? std::string(otherwise) : texts.back();
}

}  // namespace wattmark
