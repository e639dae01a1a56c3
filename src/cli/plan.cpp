#include "cli/plan.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "cli/carbon_settings.hpp"
#include "formats/metric_scanner.hpp"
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

/// The script's name if an interpreter runs one, since every other job would be called "python".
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

}  // namespace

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
  std::string name = settings.text("name", name_for(command));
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
          .costing = costing_from(settings)};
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

Surroundings surroundings_from(const Settings& settings) {
  return {.destination = destination_from(settings),
          .sysfs = sysfs_from(settings),
          .shows_status = !settings.is_quiet() && can_show_status(STDERR_FILENO),
          .grid = grid_access_from(settings)};
}

Path existing_folder(const std::string& path) {
  if (!is_folder(path)) throw Error("{} is not a folder", path);
  return path;
}

Path sysfs_from(const Settings& settings) {
  return settings.get("sysfs", existing_folder).value_or("/sys");
}

}  // namespace wattmark
