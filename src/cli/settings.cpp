#include "cli/settings.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "formats/yaml_mapping.hpp"
#include "os/environment.hpp"
#include "os/log.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr Log kLog("cli");

constexpr auto kKeys = std::to_array<std::string_view>({"results",
                                                        "sysfs",
                                                        "name",
                                                        "interval",
                                                        "driver-wait",
                                                        "repeat",
                                                        "warmup",
                                                        "timeout",
                                                        "metric",
                                                        "work",
                                                        "gpus",
                                                        "carbon",
                                                        "pue",
                                                        "timezone",
                                                        "benchmarks",
                                                        "log-level",
                                                        "quiet",
                                                        "baselines",
                                                        "threshold",
                                                        "max-trials",
                                                        "price",
                                                        "embodied-gpu",
                                                        "embodied-host",
                                                        "lifetime",
                                                        "share",
                                                        "gb-carbon-url",
                                                        "electricitymaps-url",
                                                        "electricitymaps-token",
                                                        "engine",
                                                        "engine-arg",
                                                        "image-results",
                                                        "influx",
                                                        "influx-user",
                                                        "influx-password",
                                                        "influx-token",
                                                        "influx-insecure",
                                                        "drivers",
                                                        "work-dir"});

std::string variable_for(std::string_view key) {
  std::string name = "WATTMARK_";
  for (const char c : key) name += c == '-' ? '_' : static_cast<char>(c - 'a' + 'A');
  return name;
}

LogLevel parse_log_level(const std::string& text) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"trace", "debug", "info", "warn", "error", "off"});
  const auto* found = std::find(kNames.begin(), kNames.end(), lower_case(trim(text)));
  if (found == kNames.end())
    throw Error("'{}' is not off, error, warn, info, debug or trace", text);
  return static_cast<LogLevel>(found - kNames.begin());
}

}  // namespace

std::vector<Path> Settings::standard_files() {
  std::vector<Path> files{"/etc/wattmark/config.yaml"};
  if (const std::optional<std::string> config = user_folder("XDG_CONFIG_HOME", ".config"))
    files.push_back(Path(*config) / "wattmark/config.yaml");
  files.emplace_back("wattmark.yaml");
  return files;
}

Settings::Settings(const Arguments& arguments, const std::vector<Path>& files) {
  for (const Path& file : files) {
    if (is_present(file)) read(file);
  }
  for (const std::string_view key : kKeys) {
    const std::string variable = variable_for(key);
    const bool is_secret = key.ends_with("-token") || key.ends_with("-password") || key == "influx";
    const auto look_up = is_secret ? take_secret_variable : environment_variable;
    const std::string value = look_up(variable.c_str()).value_or("");
    if (!value.empty()) values_[std::string(key)] = {{value}, variable};
  }
  for (const auto& [key, texts] : arguments.options) values_[key] = {texts, "--" + key};

  is_quiet_ = get("quiet", parse_switch).value_or(false);
  set_log_level(
      get("log-level", parse_log_level).value_or(is_quiet_ ? LogLevel::error : LogLevel::warn));
  for (const auto& [key, value] : values_)
    kLog(LogLevel::debug, "{} is set by {}", key, value.origin);
}

void Settings::read(const Path& file) {
  std::set<std::string> seen;
  for (YamlEntry& entry : read_yaml_mapping(read_file(file, size_t{1} << 20), file.string())) {
    const std::string place = strf("{}:{}", file.string(), entry.line);
    std::string key = lower_case(entry.key);
    std::replace(key.begin(), key.end(), '_', '-');
    if (const size_t dot = key.find('.');
        dot != std::string::npos &&
        std::count(kKeys.begin(), kKeys.end(), key.substr(0, dot)) > 0) {
      throw Error("{}: {} takes one value, with no space after a colon in it", place,
                  key.substr(0, dot));
    }
    if (std::find(kKeys.begin(), kKeys.end(), key) == kKeys.end()) {
      throw Error("{}: unknown setting '{}'.{}", place, entry.key,
                  suggestion(key, {kKeys.begin(), kKeys.end()}));
    }
    if (!seen.insert(key).second) throw Error("{}: {} is set twice", place, key);
    if (entry.kind == YamlEntry::Kind::list && key == "gpus") {
      entry.values = {join(entry.values, ",")};
    } else if (entry.kind == YamlEntry::Kind::list && key != "metric" && key != "engine-arg") {
      throw Error("{}: {} takes one value, not a list", place, key);
    }
    // A key with no value undoes what a more general file set.
    values_[key] = {std::move(entry.values), strf("{}: {}", place, key)};
  }
}

Settings Settings::only_options(const std::vector<std::string>& also) const {
  Settings given = *this;
  std::erase_if(given.values_, [&](const auto& entry) {
    return !is_option(entry.first) && std::count(also.begin(), also.end(), entry.first) == 0;
  });
  return given;
}

bool Settings::is_option(std::string_view key) const {
  const auto found = values_.find(key);
  return found != values_.end() && found->second.origin == strf("--{}", key);
}

std::string Settings::text(std::string_view key, std::string_view otherwise) const {
  std::string value = get(key, [](const std::string& text) { return text; }).value_or("");
  return value.empty() ? std::string(otherwise) : value;
}

}  // namespace wattmark
