#include "bench/invocation.hpp"

#include <set>

#include "formats/pattern.hpp"
#include "model/error.hpp"
#include "os/environment.hpp"
#include "os/filter.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

using Words = std::vector<std::string>;

void settle_values(const Named<std::string>& given, bool is_quick, Invocation& made) {
  for (const Parameter& parameter : made.manifest.parameters) {
    const std::string* set = setting_for(given, made.manifest, parameter);
    if (set != nullptr) checked_setting(made.manifest, parameter, *set);
    const std::optional<std::string> text = set != nullptr                ? *set
                                            : is_quick && parameter.quick ? parameter.quick
                                                                          : parameter.usual;
    try {
      if (text) made.values.set(parameter.name, parameter.checked(*text));
    } catch (const Error& error) {
      made.obstacle = strf("{}: {}", parameter.name, error.what());
    }
    if (text) continue;
    made.lacks_input = true;
    made.obstacle = strf("it needs --set {}={}", parameter.name,
                         parameter.type == "host"   ? "HOST"
                         : parameter.type == "file" ? "FILE"
                                                    : "VALUE");
  }
}

Words fill_all(Words words, const Invocation& made) {
  Named<std::string> values = made.values.all;
  for (auto& [name, value] : values) {
    const Parameter* parameter = made.manifest.parameter(name);
    if (parameter != nullptr && parameter->type == "boolean") value = value == "true" ? '1' : '0';
  }
  append(
      values,
      {{"tool", made.tool.name}, {"folder", made.manifest.folder.string()}, {"bin", own_folder()}});
  for (std::string& word : words) word = filled(word, values);
  return words;
}

std::string ask_version(Words words) {
  const ProgramResult answer = run_program({.arguments = std::move(words)}, Seconds(5));
  const std::string text = answer.output + answer.errors;
  return find_in(text, R"((\d+\.\d[\w.+-]*))").text();
}

void settle_command(const Machine& machine, Invocation& made) {
  const Manifest& manifest = made.manifest;
  made.image = machine.containers.image.empty() ? manifest.image : machine.containers.image;
  const bool is_in_image = made.step->is_in_image = !made.image.empty();
  const Words tools = fill_all(manifest.tools, made);
  const auto found = std::ranges::find_if(tools, [&](const std::string& tool) {
    const bool is_there = is_in_image           ? !tool.starts_with(own_folder() + '/')
                          : contains(tool, "/") ? is_present(tool)
                                                : is_installed(tool);
    return is_there && made.step->can_use(tool, machine);
  });
  made.tool.name = found != tools.end() ? *found : tools.back();
  if (made.obstacle.empty()) made.obstacle = made.step->plan(made.tool.name, machine, made.values);
  if (found == tools.end() && !made.lacks_input) {
    made.obstacle = strf("{} is not installed{}{}", made.tool.name,
                         manifest.install.empty() ? "" : ": ", manifest.install);
  }
  if (found != tools.end() && !is_in_image && !manifest.version_command.empty())
    made.tool.version = ask_version(fill_all(manifest.version_command, made));
  const bool is_old =
      !manifest.old_version.empty() && find_in(made.tool.version, manifest.old_version);
  made.command.arguments = fill_all(is_old ? manifest.old_command : manifest.command, made);
  made.step->adjust(made.command);
  if (std::optional<ServiceCommand>& service = made.manifest.service)
    service->command = fill_all(service->command, made);
  for (Efficiency& efficiency : made.manifest.efficiencies)
    efficiency.rate = filled(efficiency.rate, made.values.all);
}

void settle_container(const Machine& machine, Invocation& made) {
  ContainerRequest request = machine.containers;
  request.image = made.image;
  request.may_pull = request.may_pull && !made.image.starts_with("localhost/");
  try {
    made.container = find_container(request);
  } catch (const Error& error) {
    if (!machine.containers.image.empty()) throw;
    made.obstacle =
        strf("{}{}{}", error.what(),
             made.manifest.install.empty() ? "" : ". To make it: ", made.manifest.install);
    return;
  }
  Container& container = *made.container;
  container.gpus = machine.gpus;
  Words& words = container.request.engine_arguments;
  const Words wanted = made.step->engine_arguments(container.engine);
  words.insert(words.begin(), wanted.begin(), wanted.end());
  std::set<Path> mounts;
  for (const Parameter& parameter : made.manifest.parameters) {
    if (parameter.type == "file" || parameter.type == "folder")
      mounts.insert(made.values[parameter.name]);
  }
  if (contains(join(made.manifest.command, " "), "{folder}")) mounts.insert(made.manifest.folder);
  container.mounts = {mounts.begin(), mounts.end()};
  made.command.arguments = container.command_for(made.command.arguments);
}

}  // namespace

Named<std::string> parse_settings(const Words& settings, const std::vector<Manifest>& manifests) {
  Words known;
  for (const Manifest& manifest : manifests) {
    for (const Parameter& parameter : manifest.parameters) {
      append(known, {parameter.name, manifest.name + '.' + parameter.name});
    }
  }
  Named<std::string> given;
  for (const std::string& setting : settings) {
    const size_t equals = setting.find('=');
    if (equals == std::string::npos)
      throw Error("--set: '{}' is not of the form KEY=VALUE", setting);
    std::string key = setting.substr(0, equals);
    std::replace(key.begin() + static_cast<std::ptrdiff_t>(key.find('.') + 1), key.end(), '-', '_');
    if (!is_in(key, known)) {
      const std::string hint = suggestion(key, known);
      throw Error("--set: unknown parameter '{}'.{}", key,
                  hint.empty() ? " See wattmark bench --list" : hint);
    }
    assign(given, key, setting.substr(equals + 1));
  }
  return given;
}

const std::string* setting_for(const Named<std::string>& given, const Manifest& manifest,
                               const Parameter& parameter) {
  const std::string* own = find(given, manifest.name + '.' + parameter.name);
  return own != nullptr ? own : find(given, parameter.name);
}

std::string checked_setting(const Manifest& manifest, const Parameter& parameter,
                            const std::string& text) {
  try {
    return parameter.checked(text);
  } catch (const Error& error) {
    throw Error("--set {}.{}: {}", manifest.name, parameter.name, error.what());
  }
}

std::string name_of_run(const Manifest& manifest, const std::string* direct) {
  const bool is_buffered =
      manifest.step == "scratch-file" && direct != nullptr && !parse_switch(*direct);
  return manifest.name + (is_buffered ? "-buffered" : "");
}

std::vector<Invocation> settle(std::vector<Manifest> manifests, const Words& settings,
                               bool is_quick, const Machine& machine) {
  const Named<std::string> given = parse_settings(settings, manifests);
  std::vector<Invocation> all;
  for (Manifest& manifest : manifests) {
    Invocation& made = all.emplace_back(Invocation{.manifest = std::move(manifest)});
    made.step = make_step(made.manifest.step);
    settle_values(given, is_quick, made);
    settle_command(machine, made);
    if (!made.image.empty() && made.obstacle.empty()) settle_container(machine, made);
    // A container would run, but without its GPUs.
    if (!machine.gpu_error.empty() && !made.lacks_input &&
        (made.step->needs_gpu(made.values) || made.container)) {
      made.obstacle = machine.gpu_error;
      made.is_failure = true;
    }
    if (is_quick)
      made.manifest.trials = {.most = std::min(made.manifest.trials.most, 3),
                              .budget = Seconds(4.5)};
  }
  return all;
}

std::string command_line(const Command& command) {
  Words words;
  for (const auto& [name, value] : command.environment)
    words.push_back(name + '=' + shell_quoted(value));
  for (const std::string& argument : command.arguments) words.push_back(shell_quoted(argument));
  return join(words, " ");
}

}  // namespace wattmark
