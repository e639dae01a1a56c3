#include "grid/carbon_source.hpp"

#include "model/error.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr std::string_view kYearlyAverages =
#include "yearly-intensity.csv.inc"
    ;

CarbonSource yearly_average(std::string_view wanted) {
  std::string key = lower_case(wanted);
  if (key == "uk") key = "gb";
  std::vector<std::string> names;
  for (const std::string_view line : split(kYearlyAverages, '\n')) {
    const std::vector<std::string_view> cells = split(line, ',');
    const std::optional<double> intensity = parse_number(cells.back());
    if (line.starts_with('#') || !intensity) continue;
    if (key == lower_case(cells[0]) || key == lower_case(cells[1]) || key == lower_case(cells[2])) {
      return {.source = strf("country:{}", cells[0]),
              .place = std::string(cells[2]),
              .basis = "yearly average (Ember)",
              .intensity = GramsPerKwh(*intensity),
              .is_average = true};
    }
    names.emplace_back(cells[2]);
  }
  throw Error("no yearly average for the country '{}'. Give an ISO code such as FR or FRA.{}",
              wanted, suggestion(wanted, names));
}

CarbonSource fixed_figure(std::string_view text) {
  const std::optional<double> intensity = parse_number(text);
  // The dirtiest power stations emit about 1,300 g/kWh.
  if (!intensity || *intensity < 0 || *intensity > 5000) {
    throw Error("'{}' is not a carbon intensity. Give 0 to 5000 grams per kWh, as in fixed:120",
                text);
  }
  return {.source = strf("fixed:{}", *intensity),
          .basis = "given by the user",
          .intensity = GramsPerKwh(*intensity)};
}

}  // namespace

CarbonSource resolve_carbon_source(std::string_view text) {
  if (trim(text).empty()) {
    CarbonSource world = yearly_average("world");
    world.is_default = true;
    return world;
  }
  const size_t colon = text.find(':');
  if (colon != std::string_view::npos) {
    const std::string kind = lower_case(trim(text.substr(0, colon)));
    if (kind == "fixed") return fixed_figure(trim(text.substr(colon + 1)));
    if (kind == "country") return yearly_average(trim(text.substr(colon + 1)));
  }
  throw Error("unknown carbon source '{}'. Use fixed:GRAMS_PER_KWH or country:CODE", text);
}

}  // namespace wattmark
