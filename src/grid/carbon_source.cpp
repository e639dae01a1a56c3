#include "grid/carbon_source.hpp"

#include "formats/pattern.hpp"
#include "grid/gb_regions.hpp"
#include "grid/grid.hpp"
#include "model/error.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr std::string_view kYearlyAverages =
#include "yearly-intensity.csv.inc"
    ;

/// Calls visit(codes and name, source) until it returns true.
template <class Visit>
void for_each_country(Visit visit) {
  for (const std::string_view line : split(kYearlyAverages, '\n')) {
    const std::vector<std::string_view> cells = split(line, ',');
    const std::optional<double> intensity = parse_number(cells.back());
    if (line.starts_with('#') || !intensity) continue;
    const auto source = [&] {
      return CarbonSource{.source = strf("country:{}", cells[0]),
                          .place = std::string(cells[2]),
                          .basis = "yearly average (Ember)",
                          .intensity = GramsPerKwh(*intensity),
                          .is_average = true,
                          .emissions = Emissions::lifecycle};
    };
    if (visit(cells, source)) return;
  }
}

CarbonSource yearly_average(std::string_view wanted) {
  std::string key = lower_case(wanted);
  if (key == "uk") key = "gb";
  std::optional<CarbonSource> found;
  std::vector<std::string> names;
  for_each_country([&](const std::vector<std::string_view>& cells, const auto& source) {
    if (key == lower_case(cells[0]) || key == lower_case(cells[1]) || key == lower_case(cells[2]))
      found = source();
    names.emplace_back(cells[2]);
    return found.has_value();
  });
  if (found) return *found;
  throw Error("no yearly average for the country '{}'. Give an ISO code such as FR or FRA.{}",
              wanted, suggestion(wanted, names));
}

CarbonSource fixed_figure(std::string_view text) {
  const std::optional<double> intensity = parse_number(text);
  if (!intensity || *intensity < 0 || *intensity > kHighestIntensity.value) {
    throw Error("'{}' is not a carbon intensity. Give 0 to {} grams per kWh, as in fixed:120", text,
                kHighestIntensity.value);
  }
  return {.source = strf("fixed:{}", *intensity),
          .basis = "given by the user",
          .intensity = GramsPerKwh(*intensity)};
}

CarbonSource electricity_maps_zone(std::string_view text) {
  std::string zone = upper_case(text);
  if (!Pattern(R"(^[A-Z]{2}(-[A-Z0-9]{1,8}){0,3}\z)").first(zone)) {
    // The text is not repeated, in case it holds a token.
    const std::string hint =
        "a zone of Electricity Maps is a code such as DE or US-CAL-CISO, and its token goes in "
        "WATTMARK_ELECTRICITYMAPS_TOKEN";
    try {
      zone = yearly_average(text).source.substr(std::string_view("country:").size());
    } catch (const Error&) {
      throw Error("{}", hint);
    }
  }
  if (zone == "UK") zone = "GB";
  return {.source = "electricitymaps:" + zone,
          .place = zone,
          .basis = "life cycle",
          .varies = true,
          .emissions = Emissions::lifecycle};
}

}  // namespace

CarbonSource resolve_carbon_source(std::string_view text, const std::string& timezone) {
  if (trim(text).empty()) {
    CarbonSource world = yearly_average("world");
    world.is_default = true;
    return world;
  }
  const size_t colon = text.find(':');
  const std::string kind = lower_case(trim(text.substr(0, colon)));
  const std::string_view place =
      colon != std::string_view::npos ? trim(text.substr(colon + 1)) : "";
  if (kind == "gb") return resolve_gb_place(place);
  if (colon != std::string_view::npos) {
    if (kind == "fixed") return fixed_figure(place);
    if (kind == "country") return yearly_average(place);
    if (kind == "electricitymaps") return electricity_maps_zone(place);
    if (kind == "file") return resolve_intensity_file(std::string(place), timezone);
  }
  std::string hint = suggestion(kind, {"fixed", "country", "gb", "electricitymaps", "file"});
  for (const CarbonSource& named : named_sources()) {
    if (lower_case(named.place) == kind) hint = strf(" Did you mean '{}'?", named.source);
  }
  throw Error(
      "unknown carbon source '{}'. Use gb:REGION, electricitymaps:ZONE, file:PATH, country:CODE or "
      "fixed:GRAMS_PER_KWH.{}",
      text.substr(0, colon), hint);
}

std::vector<CarbonSource> named_sources() {
  std::vector<CarbonSource> sources{resolve_gb_place(kGbNational)};
  for (const std::string_view name : kGbRegions) sources.push_back(resolve_gb_place(name));
  for_each_country([&](const auto&, const auto& source) {
    sources.push_back(source());
    return false;
  });
  return sources;
}

}  // namespace wattmark
