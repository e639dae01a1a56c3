#include "cli/plan.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "bench/suite.hpp"
#include "cli/carbon_settings.hpp"
#include "cli/output.hpp"
#include "formats/metric_scanner.hpp"
#include "launch/tmux.hpp"
#include "measure/live_status.hpp"
#include "sensors/gpu_selection.hpp"
#include "store/baselines.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

auto duration_from(int least_milliseconds) {
  return [least_milliseconds](const std::string& text) {
    const Seconds duration = parse_duration(text);
    if (duration.value * 1000 < least_milliseconds) {
      throw Error("'{}' is too short. The least is {}ms", text, least_milliseconds);
    }
    return duration;
  };
}

Work parse_work(const std::string& text) {
  const size_t colon = std::min(text.find(':'), text.size());
  const std::optional<double> amount = parse_number(text.substr(0, colon));
  const std::string unit(trim(std::string_view(text).substr(std::min(colon + 1, text.size()))));
  if (!amount || *amount < 1e-12 || unit.empty()) {
    throw Error("'{}' is not a positive number and a unit, such as 50000:image", text);
  }
  return {*amount, unit};
}

std::string parse_gpus(const std::string& text) {
  std::string request(trim(text));
  if (const std::string word = lower_case(request); word == "all" || word == "none") request = word;
  check_gpu_request(request);
  return request;
}

double parse_threshold(const std::string& text) {
  const std::optional<double> share = parse_scaled(text, {{"%", 0.01}, {"", 1}});
  if (share && !text.ends_with('%') && *share >= 1)
    throw Error("'{0}' is unclear. Write {0}%", text);
  if (!share || *share <= 0 || *share > 100)
    throw Error("'{}' is not a share above zero, such as 5%", text);
  return *share;
}

std::string parse_engine(const std::string& text) {
  std::string name = lower_case(trim(text));
  if (name != "docker" && name != "podman" && name != "apptainer")
    throw Error("'{}' is not docker, podman or apptainer", text);
  return name;
}

std::string parse_inside_folder(const std::string& text) {
  const Path path = Path(text).lexically_normal();
  if (path.is_relative() || path == "/")
    throw Error("'{}' is not the whole path of a folder, such as /root/results", text);
  return text;
}

}  // namespace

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

std::function<int(const std::string&)> count_from(int least, int most) {
  return [least, most](const std::string& text) {
    const std::optional<int> count = parse_count(text);
    if (!count || *count < least || *count > most) {
      throw Error("'{}' is not a whole number from {} to {}", text, least, most);
    }
    return *count;
  };
}

Plan plan_from(const Settings& settings, std::vector<std::string> command) {
  std::set<std::string> names;
  const auto parse_metric = [&](const std::string& text) {
    MetricPattern pattern = parse_metric_pattern(text);
    if (!names.insert(pattern.name).second)
      throw Error("two metrics are called '{}'", pattern.name);
    return pattern;
  };
  const std::string image = settings.text("image");
  std::string name =
      settings.text("name", image.empty() ? name_for(command) : base_name_of_image(image));
  return {.name = std::move(name),
          .command = std::move(command),
          .interval = settings.get("interval", duration_from(10)).value_or(Seconds(1)),
          .repeat = settings.get("repeat", count_from(1)).value_or(1),
          .warmup = settings.get("warmup", count_from(0)).value_or(0),
          .timeout = settings.get("timeout", duration_from(1)),
          .metrics = settings.all("metric", parse_metric),
          .work = settings.get("work", parse_work),
          .gpus = settings.get("gpus", parse_gpus).value_or(""),
          .carbon = carbon_sources_from(settings).back(),
          .costing = costing_from(settings),
          .is_whole_node = settings.is_option("whole-node")};
}

double threshold_from(const Settings& settings) {
  return settings.get("threshold", parse_threshold).value_or(0.05);
}

ImportOptions import_options_from(const Settings& settings, bool with_carbon) {
  ImportOptions options{.name = settings.text("name"),
                        .host = settings.text("host"),
                        .costing = costing_from(settings)};
  if (with_carbon) {
    GridAccess access = grid_access_from(settings);
    access.timeout = kGridPatience;
    options.grids = std::make_shared<Grids>(access);
    options.carbon = carbon_sources_from(settings).back();
    options.replaces_carbon = settings.is_option("carbon");
  }
  options.gpu_count = settings.get("gpu-count", count_from(1, 32)).value_or(0);
  options.timezone = settings.text("timezone");
  if (const std::string columns = settings.text("columns"); !columns.empty()) {
    for (const std::string_view column : split(columns, ',')) options.columns.emplace_back(column);
  }
  return options;
}

Destination destination_from(const Settings& settings) {
  return {settings.text("out"), settings.results()};
}

Path baselines_from(const Settings& settings) {
  const std::string named = settings.text("baselines");
  return named.empty() ? find_baselines_file() : Path(named);
}

Sources sources_from(const Settings& settings, bool with_carbon) {
  return {import_options_from(settings, with_carbon), baselines_from(settings)};
}

DriverAccess driver_access_from(const Settings& settings, Seconds usual_wait) {
  DriverAccess driver{settings.get("driver-wait", duration_from(100)).value_or(usual_wait)};
  if (!settings.is_quiet()) driver.announce = [](const std::string& line) { say_note(line); };
  return driver;
}

Surroundings surroundings_from(const Settings& settings, Seconds driver_wait) {
  return {.destination = destination_from(settings),
          .sysfs = sysfs_from(settings),
          .driver = driver_access_from(settings, driver_wait),
          .shows_status = !settings.is_quiet() && can_show_status(STDERR_FILENO),
          .grid = grid_access_from(settings),
          .on_start = [](const Path& run, bool is_shown) {
            tell_caller(PaneNews::run, is_shown ? run.string() : "");
          }};
}

ContainerRequest container_request_from(const Settings& settings) {
  ContainerRequest request{
      settings.text("image"), settings.get("engine", parse_engine).value_or(""),
      settings.all("engine-arg", [](const std::string& word) { return word; })};
  request.results = settings.get("image-results", parse_inside_folder).value_or(request.results);
  return request;
}

void put_in_container(const Settings& settings, bool may_pull, Plan& plan,
                      Surroundings& surroundings) {
  ContainerRequest request = container_request_from(settings);
  request.may_pull = may_pull;
  if (request.image.empty()) {
    for (const char* key : {"engine", "engine-arg", "image-results"}) {
      if (settings.is_option(key)) throw Error("--{} goes with --image", key);
    }
    return;
  }
  Container& container = surroundings.container.emplace(find_container(request));
  plan.command = container.command_for(plan.command);
  plan.container = container.facts;
  const Machine machine =
      survey_machine(plan, surroundings.sysfs, surroundings.driver, std::nullopt);
  if (machine.interruption) throw Error("interrupted before the container was made");
  if (machine.survey_is_unfinished) {
    throw Error("the container was not started, since {} With --gpus none it runs without GPUs.",
                machine.gpu_trouble);
  }
  container.gpus = with_requested_slices(machine.gpus, plan.gpus);
  surroundings.driver = machine.driver;
}

Path existing_folder(const std::string& path) {
  if (!is_folder(path)) throw Error("{} is not a folder", path);
  return path;
}

Path sysfs_from(const Settings& settings) {
  return settings.get("sysfs", existing_folder).value_or("/sys");
}

}  // namespace wattmark
