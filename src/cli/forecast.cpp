#include "cli/forecast.hpp"

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "present/forecast_text.hpp"
#include "results/past_jobs.hpp"
#include "store/carbon_json.hpp"

namespace wattmark {
namespace {

int print_forecast(const Settings& settings) {
  const Forecast forecast = forecast_for(settings.operands[0], settings);
  print(settings.wants_json() ? to_json(forecast) : forecast_text(forecast, stdout_style()));
  return 0;
}

}  // namespace

Forecast forecast_for(const std::string& path, const Settings& settings) {
  const std::optional<std::string> phase = settings.get(option::kPhase);
  const std::optional<int> count = settings.get(option::kCount);
  if (!phase || !count)
    throw Error("a forecast needs both --phase and --count, as in: --phase epoch --count 90");
  return forecast_from(path, *phase, *count);
}

Subcommand forecast_subcommand() {
  return {
      .name = "forecast",
      .purpose = "Predict a whole job's time, energy and carbon from a few epochs",
      .example = "wattmark forecast first --phase epoch --count 90",
      .operands = {Operands::one, "PATH", "A run, finished or not, or a folder for its newest run"},
      .options = list_of(option::kPhase, option::kCount, option::kJson),
      .run = print_forecast};
}

}  // namespace wattmark
