
#include "accept/typical.hpp"
#include "bench/catalogue.hpp"
#include "bench/perftest.hpp"
#include "bench/server.hpp"
#include "bench/suite.hpp"
#include "cli/accept.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/plan.hpp"
#include "cli/tmux.hpp"
#include "model/secrets.hpp"
#include "present/style.hpp"
#include "present/summary_text.hpp"
#include "present/table.hpp"
#include "sensors/gpu/gpu_selection.hpp"
#include "store/summary_json.hpp"
#include "text/json_writer.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

std::string parameters_text(const Manifest& manifest, const Style& style) {
  Table table({{"", Table::Kind::text}, {"", Table::Kind::text, 1}});
  for (const Parameter& parameter : manifest.parameters) {
    const std::string choices =
        parameter.choices.empty() ? "" : "One of " + join(parameter.choices, ", ");
    table.add({printable(strf("  {}={}", parameter.name,
                              parameter.default_value.value_or("(" + parameter.type + ")"))),
               printable(parameter.help.empty() ? choices : parameter.help)});
  }
  return table.render(style);
}

/// For `bench NAME --help`.
std::string help_on_benchmarks(const std::vector<std::string>& names) {
  std::string text;
  for (const Manifest& manifest : load_catalogue({})) {
    if (!is_in(manifest.name, names)) continue;
    text += strf("\nParameters of {}, each given as --set KEY=VALUE:\n{}", manifest.name,
                 parameters_text(manifest, Style()));
  }
  return text;
}

std::string catalogue_text(const std::vector<Invocation>& all, const Style& style) {
  std::string text;
  for (const Invocation& each : all) {
    const Manifest& manifest = each.manifest;
    std::vector<std::string> facts{manifest.purpose, manifest.duration,
                                   manifest.is_standard ? "in the standard suite" : ""};
    std::erase(facts, "");
    if (!text.empty()) text += '\n';
    text += labelled(style, Tone::strong, manifest.name, join(facts, "; "));
    text += each.obstacle.empty()
                ? labelled(style, Tone::good, "  ready",
                           "runs " + (each.image.empty() ? each.tool.name : each.image))
                : labelled(style, Tone::warning, "  not ready", each.obstacle);
    text += parameters_text(manifest, style);
  }
  return text;
}

Plan as_shown(const Invocation& invocation) {
  return masked(
      Plan{.command = invocation.command.arguments, .parameters = invocation.parameters()});
}

/// Quoted so that it can be pasted into a shell. wattmark itself runs it without one.
std::string shell_line(const Invocation& invocation) {
  std::vector<std::string> parts;
  for (const auto& [name, value] :
       masked(Plan{.parameters = invocation.command.environment}).parameters)
    parts.push_back(name + '=' + shell_quoted(value));
  for (const std::string& argument : as_shown(invocation).command)
    parts.push_back(shell_quoted(argument));
  return join(parts, " ");
}

std::string commands_text(const std::vector<Invocation>& all) {
  std::string text;
  for (const Invocation& each : all) {
    std::string note = each.obstacle.empty() ? each.step->dry_run_note()
                                             : "would be skipped, because " + each.obstacle;
    if (each.container) note.insert(0, strf("in {}{}", each.image, note.empty() ? "" : ", "));
    text += strf("# {}{}{}\n{}\n", each.manifest.name, note.empty() ? "" : ", ", printable(note),
                 printable(shell_line(each)));
  }
  return text;
}

std::string catalogue_json(const std::vector<Invocation>& all) {
  JsonWriter json(4);
  json.open('{');
  add_member(json, "format", kFormat);
  json.key("benchmarks");
  json.open('[');
  for (const Invocation& each : all) {
    json.open('{');
    add_member(json, "name", each.manifest.name);
    add_member(json, "purpose", each.manifest.purpose);
    add_member(json, "duration", each.manifest.duration);
    add_member(json, "standard", each.manifest.is_standard);
    add_member(json, "ready", each.obstacle.empty());
    if (!each.obstacle.empty()) add_member(json, "reason", each.obstacle);
    if (!each.image.empty()) add_member(json, "image", each.image);
    json.key("parameters");
    json.open('{');
    for (const auto& [name, value] : as_shown(each).parameters) add_member(json, name, value);
    json.close('}');
    json.key("command");
    json.open('[');
    for (const std::string& argument : as_shown(each).command) json.text(argument);
    json.close(']');
    json.close('}');
  }
  json.close(']');
  json.close('}');
  return json.finish();
}

/// Returns the exit status.
int end_with_accept(const SuiteResult& result, const Specification& specification,
                    const Settings& settings) {
  store_specification(specification, result.folder);
  if (!settings.wants_json()) print(bench_text(result.set, stdout_style()) + '\n');
  if (!settings.is_quiet()) say_saved(result.folder.string());
  const Accepted accepted = judge_acceptance(result.folder, specification, settings);
  if (settings.wants_json()) {
    write_json(result.set, accepted.acceptance, print);
  } else {
    print(acceptance_text(accepted));
  }
  return result.interruption ? 128 + *result.interruption : exit_status_of(accepted.acceptance);
}

int run_all(const Settings& settings, Plan plan, std::vector<Invocation> invocations,
            Machine machine, const std::optional<Specification>& specification) {
  const TypicalTable table(settings.text(option::kTypical));
  const SuiteOptions options{.plan = std::move(plan),
                             .repeat = settings.get(option::kRepeat),
                             .run_options = run_options_from(settings),
                             .progress = progress_printer(settings)};
  SuiteResult result = run_suite(std::move(invocations), std::move(machine), options);
  options.progress("");
  add_typical_figures(table, result.set);
  if (specification && !result.set.runs.empty())
    return end_with_accept(result, *specification, settings);
  print_result(result.set, settings);
  if (!settings.is_quiet() && !result.set.runs.empty()) say_saved(result.folder.string());
  if (result.interruption) return 128 + *result.interruption;
  const auto is_ok = [](const Summary& run) {
    return run.status == Status::ok || run.status == Status::skipped;
  };
  return std::ranges::all_of(result.set.runs, is_ok) ? 0 : 1;
}

int bench(const Settings& settings) {
  const std::optional<Specification> specification = specification_from(settings);
  std::vector<Manifest> manifests = chosen_manifests(settings, specification);
  for (const Manifest& manifest : manifests) take_secrets_of(manifest);
  if (specification) check_limit_names(*specification, settings, manifests);
  Plan plan = plan_from(settings, {"bench"});
  plan.metrics.clear();
  plan.work.reset();
  const bool runs_nothing = settings.is_on(option::kList) || settings.is_on(option::kDryRun);
  if (settings.is_on(option::kServe) &&
      (runs_nothing || settings.operands.empty() || manifests.size() != 1))
    throw Error("--serve takes one benchmark, and neither --list nor --dry-run");
  ContainerRequest request = container_request_from(settings);
  request.may_pull = !runs_nothing && !settings.operands.empty();
  if (!runs_nothing) settings.announce_project_settings(option::kForBench);
  if (wants_tmux(settings) && !runs_nothing)
    return run_in_tmux(settings, plan.name, settings.is_quiet());
  Machine machine = survey_machine(plan, sysfs_from(settings),
                                   driver_access_from(settings, kDriverWaitForChecks));
  if (machine.interruption) return 128 + *machine.interruption;
  machine.containers = request;
  machine.gpus = with_requested_slices(std::move(machine.gpus), plan.gpus);
  Named<std::string> given = parse_settings(settings.all(option::kSet), manifests);
  if (settings.is_on(option::kServe) && find(given, "server") == nullptr)
    given.emplace_back("server", "0.0.0.0");
  std::vector<Invocation> invocations;
  invocations.reserve(manifests.size());
  for (Manifest& manifest : manifests)
    invocations.emplace_back(std::move(manifest), given, settings.is_on(option::kQuick), machine);
  if (settings.is_on(option::kServe)) return serve(invocations[0]);
  if (settings.is_on(option::kList)) {
    print(settings.wants_json() ? catalogue_json(invocations)
                                : catalogue_text(invocations, stdout_style()));
    return 0;
  }
  // A benchmark that lacks an input is left out of the standard suite, but is an error if named.
  for (const Invocation& each : invocations) {
    if (!settings.operands.empty()) each.require_input();
  }
  std::erase_if(invocations, [](const Invocation& each) { return each.lacks_input; });
  if (!settings.is_on(option::kDryRun))
    return run_all(settings, std::move(plan), std::move(invocations), std::move(machine),
                   specification);
  print(settings.wants_json() ? catalogue_json(invocations) : commands_text(invocations));
  return 0;
}

}  // namespace

Subcommand bench_subcommand() {
  return {.name = "bench",
          .purpose = "Benchmark this machine, or with bench serve, an LLM server",
          .example = "wattmark bench --quick --set server=node08",
          .operands = {Operands::any, "NAME",
                       "A benchmark, a manifest or a folder; default: the standard suite"},
          .options = list_of(option::kForBench, option::kExpect, option::kTypical, option::kServe),
          .run = bench,
          .help_on_operands = help_on_benchmarks};
}

Subcommand perftest_subcommand() {
  return {.name = "perftest",
          .example = "wattmark perftest test ports=mlx5_0:1 ...",
          .operands = {Operands::at_least_one, "test|serve NAME=VALUE...",
                       "The rdma benchmark runs this"},
          .run = [](const Settings& settings) {
            return run_perftest(settings.operands, sysfs_from(settings));
          }};
}

}  // namespace wattmark
