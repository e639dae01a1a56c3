#include "bench/invocation.hpp"

#include "formats/pattern.hpp"
#include "model/error.hpp"
#include "os/environment.hpp"
#include "os/filter.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

std::string ask_version(const std::vector<std::string>& command) {
  const ProgramResult answer = run_program({.arguments = command}, Seconds(5));
  const std::string printed = answer.output + answer.errors;
  return find_in(printed, R"((\d+\.\d[\w.+-]*))").text();
}

std::string value_name_of(const Parameter& parameter) {
  if (parameter.type == "hosts") return "A,B,... or wattmark cluster";
  return parameter.type == "host" || parameter.type == "file" ? upper_case(parameter.type)
                                                              : "VALUE";
}

}  // namespace

Invocation::Invocation(Manifest source, const Named<std::string>& given, bool quick)
    : manifest(std::move(source)), step(make_step(manifest.step)), is_quick(quick) {
  resolve_values(given);
}

void Invocation::check(const Manifest& manifest, const Named<std::string>& given, bool quick) {
  Invocation(manifest, given, quick).require_input();
}

void Invocation::require_input() const {
  if (lacks_input) throw Error("{} cannot run: {}", manifest.name, obstacle);
}

Invocation::Invocation(Manifest source, const Named<std::string>& given, bool quick,
                       const Machine& machine)
    : Invocation(std::move(source), given, quick) {
  // `cluster` sets this to the name of the other node.
  if (const auto peer = environment_variable("WATTMARK_PEER");
      peer && manifest.traits.topology == Topology::pairs)
    values.set("peer", *peer);
  resolve_command(machine);
  if (!image.empty() && obstacle.empty()) resolve_container(machine);
  // A container would still run, but without its GPUs, so that is a failure too.
  if (!machine.gpu_error.empty() && !lacks_input && (step->needs_gpu(values) || container)) {
    obstacle = machine.gpu_error;
    is_failure = true;
  }
  if (is_quick)
    manifest.trials = {.most = std::min(manifest.trials.most, 3), .budget = Seconds(4.5)};
}

void Invocation::resolve_values(const Named<std::string>& given) {
  for (const Parameter& parameter : manifest.parameters) {
    const auto& preset = is_quick && parameter.quick ? parameter.quick : parameter.default_value;
    if (const std::string* text = setting_for(given, manifest, parameter)) {
      values.set(parameter.name, checked_setting(manifest, parameter, *text));
    } else if (!preset && parameter.is_optional) {
      values.set(parameter.name, "");
    } else if (!preset) {
      lacks_input = true;
      obstacle = strf("it needs --set {}={}", parameter.name, value_name_of(parameter));
    } else {
      try {
        values.set(parameter.name, parameter.checked(*preset));
      } catch (const Error& error) {
        obstacle = strf("{}: {}", parameter.name, error.what());
      }
    }
  }
  if (!obstacle.empty()) return;
  if (const std::string missing = step->missing_input(values); !missing.empty()) {
    lacks_input = true;
    obstacle = "it needs " + missing;
  } else {
    step->settle(values);
  }
}

bool Invocation::is_unset(const std::string& name) const {
  const Parameter* parameter = manifest.parameter(name);
  return parameter != nullptr && parameter->is_optional && find(values.all, name) != nullptr &&
         !values.has(name);
}

Named<std::string> Invocation::parameters() const {
  Named<std::string> all = values.all;
  std::erase_if(all, [&](const auto& each) { return is_unset(each.first); });
  return all;
}

std::vector<std::string> Invocation::expand(std::vector<std::string> arguments) const {
  for (const Parameter& parameter : manifest.parameters) {
    if (!is_unset(parameter.name)) continue;
    std::erase_if(arguments,
                  [&](const std::string& each) { return has_placeholder(each, parameter.name); });
  }
  Named<std::string> known = values.all;
  for (auto& [name, value] : known) {
    const Parameter* parameter = manifest.parameter(name);
    if (parameter != nullptr && parameter->type == "boolean") value = value == "true" ? '1' : '0';
  }
  append(known, {{"tool", tool.name}, {"folder", manifest.folder.string()}, {"bin", own_folder()}});
  for (std::string& argument : arguments) argument = fill_placeholders(argument, known);
  return arguments;
}

void Invocation::resolve_command(const Machine& machine) {
  image = machine.containers.image.empty() ? manifest.image : machine.containers.image;
  step->is_in_image = !image.empty();
  const auto is_available = [&](const std::string& program) {
    if (step->is_in_image) return !program.starts_with(own_folder() + '/');
    return contains(program, "/") ? is_present(program) : is_installed(program);
  };
  const std::vector<std::string> tools = expand(manifest.tools);
  const auto found = std::ranges::find_if(tools, [&](const std::string& program) {
    return is_available(program) && step->can_use(program, machine);
  });
  tool.name = found != tools.end() ? *found : tools.back();
  if (obstacle.empty()) obstacle = step->plan(tool.name, machine, values);
  if (found == tools.end() && !lacks_input) {
    obstacle = tool.name + " is not installed";
    if (!manifest.install.empty()) obstacle += ": " + manifest.install;
  }
  if (found != tools.end() && image.empty() && !manifest.version_command.empty())
    tool.version = ask_version(expand(manifest.version_command));
  const bool is_old = !manifest.old_version.empty() && find_in(tool.version, manifest.old_version);
  command.arguments = expand(is_old ? manifest.old_command : manifest.command);
  step->adjust(command);
  if (manifest.server) {
    server.arguments = expand(manifest.server->command);
    step->adjust_server(server);
  }
  if (manifest.service) {
    manifest.service->command = expand(manifest.service->command);
    manifest.service->ready_url = fill_placeholders(manifest.service->ready_url, values.all);
  }
  for (Efficiency& efficiency : manifest.efficiencies)
    efficiency.rate = fill_placeholders(efficiency.rate, values.all);
}

void Invocation::resolve_container(const Machine& machine) {
  ContainerRequest request = machine.containers;
  request.image = image;
  request.may_pull = request.may_pull && !image.starts_with("localhost/");
  try {
    container = find_container(request);
  } catch (const Error& error) {
    if (!machine.containers.image.empty()) throw;
    obstacle = error.what();
    if (!manifest.install.empty()) obstacle += ". To make it: " + manifest.install;
    return;
  }
  container->gpus = machine.gpus;
  std::vector<std::string>& arguments = container->request.engine_arguments;
  const std::vector<std::string> wanted = step->engine_arguments(container->engine);
  arguments.insert(arguments.begin(), wanted.begin(), wanted.end());
  for (const Parameter& parameter : manifest.parameters) {
    if (parameter.is_path() && values.has(parameter.name))
      container->mounts.insert(values[parameter.name]);
  }
  if (contains(join(manifest.command, " "), "{folder}")) container->mounts.insert(manifest.folder);
  command.arguments = container->command_for(command.arguments);
}

Named<std::string> take_secrets_of(const Manifest& manifest) {
  Named<std::string> secrets;
  for (const std::string& name : make_step(manifest.step)->secret_variables()) {
    if (std::optional<std::string> value = take_secret_variable(name.c_str()))
      secrets.emplace_back(name, std::move(*value));
  }
  return secrets;
}

Named<std::string> parse_settings(const std::vector<std::string>& settings,
                                  const std::vector<Manifest>& manifests) {
  std::vector<std::string> known;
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

}  // namespace wattmark
