#include "cli/plan.hpp"

#include <unistd.h>

#include <random>
#include <set>

#include "bench/catalogue.hpp"
#include "bench/suite.hpp"
#include "cli/output.hpp"
#include "grid/carbon_source.hpp"
#include "launch/slurm_variables.hpp"
#include "launch/tmux.hpp"
#include "os/environment.hpp"
#include "run/live_status.hpp"
#include "sensors/gpu/gpu_selection.hpp"
#include "store/baselines.hpp"
#include "text/words.hpp"

namespace wattmark {

std::string name_for(const std::vector<std::string>& command) {
  std::string program = Path(command[0]).filename().string();
  const bool is_interpreter = program.starts_with("python") || program == "bash" ||
                              program == "sh" || program == "julia" || program == "Rscript";
  if (is_interpreter && command.size() > 1 && !command[1].starts_with('-')) {
    std::string script = Path(command[1]).stem().string();
    if (!script.empty()) return script;
  }
  return program.empty() ? "run" : program;
}

std::vector<CarbonSource> carbon_sources_from(const Settings& settings) {
  const std::string zone = settings.get(option::kTimezone).value_or("");
  std::vector<CarbonSource> sources = settings.all(
      option::kCarbon, [&](const std::string& text) { return resolve_carbon_source(text, zone); });
  if (sources.empty()) sources.push_back(resolve_carbon_source(""));
  for (CarbonSource& source : sources) source.pue = settings.get(option::kPue).value_or(1);
  return sources;
}

Costing costing_from(const Settings& settings) {
  return {settings.get(option::kPrice),        settings.get(option::kEmbodiedGpu),
          settings.get(option::kEmbodiedHost), settings.get(option::kLifetime),
          settings.get(option::kShare),        settings.get(option::kCharge)};
}

GridAccess grid_access_from(const Settings& settings) {
  GridAccess access;
  access.gb_url = settings.get(option::kGbCarbonUrl).value_or(access.gb_url);
  const std::string usual_url = access.electricity_maps_url;
  access.electricity_maps_url = settings.get(option::kElectricityMapsUrl).value_or(usual_url);
  access.electricity_maps_token =
      access.electricity_maps_url == usual_url
          ? settings.get(option::kElectricityMapsToken).value_or("")
          : settings.secret_for(option::kElectricityMapsUrl, option::kElectricityMapsToken);
  if (const std::optional<std::string> cache = user_folder("XDG_CACHE_HOME", ".cache"))
    access.cache = Path(*cache) / "wattmark";
  return access;
}

Plan plan_from(const Settings& settings, std::vector<std::string> command) {
  std::set<std::string> names;
  const auto parse_distinct = [&](const std::string& text) {
    MetricPattern pattern = option::kMetric.parse(text);
    if (!names.insert(pattern.name).second)
      throw Error("two metrics are called '{}'", pattern.name);
    return pattern;
  };
  const std::string image = settings.text(option::kImage);
  std::string name =
      settings.text(option::kName, image.empty() ? name_for(command) : base_name_of_image(image));
  return {.name = std::move(name),
          .command = std::move(command),
          .interval = settings.get(option::kInterval).value_or(Seconds(1)),
          .repeat = settings.get(option::kRepeat).value_or(1),
          .warmup = settings.get(option::kWarmup).value_or(0),
          .timeout = settings.get(option::kTimeout),
          .metrics = settings.all(option::kMetric, parse_distinct),
          .work = settings.get(option::kWork),
          .gpus = settings.get(option::kGpus).value_or(""),
          .carbon = carbon_sources_from(settings).back(),
          .costing = costing_from(settings),
          .is_whole_node = settings.is_on(option::kWholeNode),
          .node_meter = settings.get(option::kNodeMeter).value_or("")};
}

std::vector<Manifest> catalogue_from(const Settings& settings, bool explains) {
  std::vector<Path> folders;
  for (const Path& file : Settings::own_files())
    folders.push_back(file.parent_path() / "benchmarks");
  const std::optional<Path> folder = settings.get(option::kBenchmarks);
  if (const std::string own = settings.own_text(option::kBenchmarks); !own.empty())
    folders.emplace_back(own);
  std::vector<Manifest> catalogue = load_catalogue(folders);
  if (folder && settings.is_only_from_project(option::kBenchmarks)) {
    for (const Manifest& passed_over : add_projects_manifests(*folder, catalogue)) {
      const bool is_asked_for =
          settings.operands.empty() || is_in(passed_over.name, settings.operands);
      const bool is_added =
          std::ranges::find(catalogue, passed_over.name, &Manifest::name)->folder ==
          passed_over.folder;
      if (!explains || !is_asked_for || (is_added && !settings.operands.empty())) continue;
      say_note(
          strf("The benchmark {} in {}, a folder that only ./{} names, does not {}. To use it, add "
               "--benchmarks {}",
               passed_over.name, folder->string(), Settings::kProjectFile,
               is_added ? "join the standard suite" : "replace the usual one",
               shell_quoted(folder->string())));
    }
  }
  return catalogue;
}

std::vector<Manifest> chosen_manifests(const Settings& settings,
                                       const std::optional<Specification>& specification) {
  std::vector<Manifest> catalogue = catalogue_from(settings, true);
  if (!settings.operands.empty()) return select_manifests(catalogue, settings.operands);
  const auto is_wanted = [&](const Manifest& manifest) {
    return manifest.is_standard ||
           (specification && std::ranges::count(specification->limits, manifest.name,
                                                &Specification::Limit::benchmark) > 0);
  };
  if (!settings.is_on(option::kList)) std::erase_if(catalogue, std::not_fn(is_wanted));
  return catalogue;
}

Basis basis_from(const Settings& settings) {
  std::optional<std::pair<Flag, Basis>> chosen;
  for (const auto& each : {std::pair(option::kPerWatt, Basis::watt),
                           {option::kPerJoule, Basis::joule},
                           {option::kPerGpu, Basis::gpu},
                           {option::kPerUnit, Basis::unit},
                           {option::kOfPeak, Basis::peak}}) {
    if (!settings.is_on(each.first)) continue;
    if (chosen) throw Error("give {} or {}, not both", chosen->first.dashed(), each.first.dashed());
    chosen = each;
  }
  return chosen ? chosen->second : Basis::reference;
}

double threshold_from(const Settings& settings) {
  return settings.get(option::kThreshold).value_or(0.05);
}

Named<std::string> tags_from(const Settings& settings) {
  Named<std::string> tags;
  for (const auto& [key, value] : settings.all(option::kTag)) assign(tags, key, value);
  return tags;
}

int seed_from(const Settings& settings) {
  return settings.get(option::kSeed).value_or(static_cast<int>(std::random_device()() % 1000000));
}

ImportOptions import_options_from(const Settings& settings, bool with_carbon) {
  ImportOptions options{.name = settings.text(option::kName),
                        .host = settings.text(option::kHost),
                        .costing = costing_from(settings)};
  if (with_carbon) {
    GridAccess access = grid_access_from(settings);
    access.timeout = kGridTimeout;
    options.grids = std::make_shared<Grids>(access);
    options.carbon = carbon_sources_from(settings).back();
    options.replaces_carbon = settings.is_given(option::kCarbon);
  }
  options.gpu_count = settings.get(option::kGpuCount).value_or(0);
  options.timezone = settings.text(option::kTimezone);
  if (const std::string columns = settings.text(option::kColumns); !columns.empty()) {
    for (const std::string_view column : split(columns, ',')) options.columns.emplace_back(column);
  }
  return options;
}

Destination destination_from(const Settings& settings) {
  return {with_slurm_names(settings.text(option::kOut)), settings.results()};
}

Path baselines_from(const Settings& settings) {
  const std::string named = settings.text(option::kBaselines);
  return named.empty() ? find_baselines_file() : Path(named);
}

Sources sources_from(const Settings& settings, bool with_carbon) {
  return {import_options_from(settings, with_carbon), baselines_from(settings)};
}

DriverAccess driver_access_from(const Settings& settings, Seconds default_wait) {
  DriverAccess driver{settings.get(option::kDriverWait).value_or(default_wait)};
  if (!settings.is_quiet()) driver.announce = say_note;
  return driver;
}

RunOptions run_options_from(const Settings& settings, Seconds driver_wait) {
  return {.destination = destination_from(settings),
          .sysfs = sysfs_from(settings),
          .driver = driver_access_from(settings, driver_wait),
          .shows_status = !settings.is_quiet() && can_show_status(STDERR_FILENO),
          .grid = grid_access_from(settings),
          .announce = say_note,
          .on_start =
              [](const Path& run, bool is_shown) {
                send_to_caller(PaneMessage::run, is_shown ? run.string() : "");
              },
          .tags = tags_from(settings)};
}

ContainerRequest container_request_from(const Settings& settings) {
  ContainerRequest request{settings.text(option::kImage),
                           settings.get(option::kEngine).value_or(""),
                           settings.all(option::kEngineArg)};
  request.results = settings.get(option::kImageResults).value_or(request.results);
  return request;
}

void put_in_container(const Settings& settings, bool may_pull, Plan& plan,
                      RunOptions& run_options) {
  ContainerRequest request = container_request_from(settings);
  request.may_pull = may_pull;
  if (request.image.empty()) {
    for (const AnyOption& each : option::kForContainers) {
      if (each != option::kImage && settings.is_given(each))
        throw Error("{} goes with --image", each.dashed());
    }
    return;
  }
  Container& container = run_options.container.emplace(find_container(request));
  plan.command = container.command_for(plan.command);
  plan.container = container.facts;
  const Machine machine = survey_machine(plan, run_options.sysfs, run_options.driver);
  if (machine.interruption) throw Error("interrupted before the container was made");
  if (machine.survey_is_unfinished) {
    throw Error("the container was not started, since {} With --gpus none it runs without GPUs.",
                machine.gpu_error);
  }
  container.gpus = with_requested_slices(machine.gpus, plan.gpus);
  run_options.driver = machine.driver;
}

Path sysfs_from(const Settings& settings) {
  return settings.get(option::kSysfs).value_or("/sys");
}

}  // namespace wattmark
