#include "present/forecast_text.hpp"

#include "model/strf.hpp"
#include "present/carbon_text.hpp"
#include "present/table.hpp"

namespace wattmark {

std::string forecast_text(const Forecast& forecast, const Style& style) {
  const Joules whole(forecast.results.value_or_zero(metric::kEnergy));
  Table totals({{"", Table::Kind::whole_text}, {"Forecast"}, {"95% interval", Table::Kind::text}});
  for (const auto& [label, kind] : {std::pair("Time", metric::kWallTime),
                                    {"Energy", metric::kEnergy},
                                    {"Carbon", metric::kCarbon},
                                    {"Cost", metric::kEnergyCost}}) {
    const Metric* figure = forecast.results[kind];
    if (figure == nullptr) continue;
    const Metric shown = in_units_for(*figure, whole);
    const auto [low, high] = shown.interval.value_or(std::array{shown.value, shown.value});
    totals.add(
        {label, &shown, strf("{} to {}", quantity(low, shown.unit), quantity(high, shown.unit))});
  }

  const std::string phase = shortened(printable(forecast.phase), 30);
  Table parts({{"Measured", Table::Kind::text}, {"Time"}, {"Energy"}});
  for (const auto& [label, part] : Named<Progress>{{"Start-up, once", forecast.start_up},
                                                   {"First " + phase, forecast.first},
                                                   {"Each later " + phase, forecast.later},
                                                   {"After the last, once", forecast.tail}}) {
    if (part.time <= Seconds(0)) continue;
    parts.add({label, quantity(part.time.value, "s"),
               whole > Joules(0) ? energy_in_words(part.energy, whole) : "-"});
  }

  std::string remarks;
  for (const Diagnostic& warning : forecast.warnings)
    remarks += labelled(style, Tone::warning, "warning", warning.message());
  const auto note = [&](const std::string& text) {
    remarks += labelled(style, Tone::faint, "note", text);
  };
  if (forecast.seen < 4 && forecast.count > forecast.seen)
    note("So few entries say little of their spread. Five would give a much narrower interval.");
  if (const Metric* energy = forecast.results[metric::kEnergy])
    note(strf("Energy covers {}.", energy->covers));
  if (forecast.results[metric::kCarbon] != nullptr && forecast.carbon.intensity) {
    note(strf("Carbon is at {} ({}){}.", quantity(forecast.carbon.intensity->value, "g/kWh"),
              source_in_words(forecast.carbon),
              forecast.carbon.varies
                  ? ", the run's mean. wattmark carbon plan follows the grid's forecast"
                  : ""));
  }
  for (const auto& [name, reason] : forecast.results.absent)
    note(strf("There is no {}: {}.", name, reason));
  return strf(
      "{}{}\n{}\n{}",
      labelled(style, Tone::strong, shortened(printable(forecast.name), style.width / 3),
               strf("{} x {}, forecast from {}", forecast.count, forecast.phase, forecast.seen)),
      totals.render_with_footnote(style), parts.render(style), remarks);
}

}  // namespace wattmark
