#include "cli/stored_options.hpp"

#include <random>

#include "formats/pattern.hpp"
#include "model/secrets.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

/// Hides secrets, and the value of every variable that is given to a container.
std::vector<std::string> as_stored(const AnyOption& option, std::vector<std::string> values) {
  // Together, since "--password" and its value may be two arguments for an engine.
  values = masked(std::move(values));
  for (std::string& value : values) {
    const Match variable = find_in(value, R"(\A((?:--env=|-e=?)?\w+=).)");
    if (option == option::kEngineArg && variable) value = variable.text() + std::string(kMask);
  }
  return values;
}

bool has_mask(const std::vector<std::string>& texts) {
  return contains(join(texts, " "), kMask);
}

[[noreturn]] void refuse_other_work() {
  throw Error(
      "--resume: that set was begun with other benchmarks or options. Leave them out to go on "
      "with those");
}

}  // namespace

std::string new_set_id() {
  std::random_device random;
  return strf("{:08x}{:08x}", random(), random());
}

std::vector<std::string> stored_entries(const Settings& settings, const OptionList& options) {
  std::vector<std::string> entries;
  for (const AnyOption& each : options) {
    if (!settings.is_given(each)) continue;
    for (const std::string& value : as_stored(each, settings.all(each, parse_text)))
      entries.push_back(strf("{}={}", each.name, value));
  }
  return entries;
}

std::vector<std::string> stored_values(const AnyOption& option,
                                       const std::vector<std::string>& entries) {
  std::vector<std::string> values;
  for (const std::string& entry : entries) {
    if (entry.starts_with(strf("{}=", option.name)))
      values.push_back(entry.substr(option.name.size() + 1));
  }
  return values;
}

Path folder_to_resume(const Settings& settings) {
  Path set = settings.text(option::kResume);
  if (!is_folder(set)) throw Error("--resume: there is no folder {}", set.string());
  if (settings.is_given(option::kOut))
    throw Error("--resume goes on in the same folder, and takes no --out");
  return set;
}

void restore_stored(const std::vector<std::string>& operands,
                    const std::vector<std::string>& entries, const OptionList& options,
                    Settings& settings) {
  if (settings.operands.empty() && has_mask(operands))
    throw Error(
        "--resume: the set's command holds a secret, which was not stored. Give the whole command "
        "again after --: {}",
        join(operands, " "));
  if (settings.operands.empty()) settings.operands = operands;
  if (masked(settings.operands) != masked(operands)) refuse_other_work();
  for (const AnyOption& each : options) {
    const std::vector<std::string> values = stored_values(each, entries);
    if (settings.is_given(each)) {
      if (as_stored(each, settings.all(each, parse_text)) != as_stored(each, values))
        refuse_other_work();
    } else if (has_mask(values)) {
      throw Error(
          "--resume: the set's {0} may hold a secret, which was not stored. Give it again: {0}={1}",
          each.dashed(), join(values, strf(" {}=", each.dashed())));
    } else {
      for (const std::string& value : values) settings.give(each, value);
    }
  }
}

}  // namespace wattmark
