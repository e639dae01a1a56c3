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

/// Each has a two-letter code, a three-letter code and a name, and ends with the intensity.
std::vector<std::vector<std::string_view>> country_rows() {
  std::vector<std::vector<std::string_view>> rows;
  for (const std::string_view line : split(kYearlyAverages, '\n')) {
    std::vector<std::string_view> cells = split(line, ',');
    if (!line.starts_with('#') && parse_number(cells.back())) rows.push_back(std::move(cells));
  }
  return rows;
}

CarbonSource country_source(const std::vector<std::string_view>& row) {
  return {.source = strf("country:{}", row[0]),
          .place = std::string(row[2]),
          .basis = "yearly average (Ember)",
          .intensity = GramsPerKwh(parse_number(row.back()).value_or(0)),
          .is_average = true,
          .emissions = Emissions::lifecycle};
}

CarbonSource yearly_average(std::string_view wanted) {
  std::string key = lower_case(wanted);
  if (key == "uk") key = "gb";
  std::vector<std::string> names;
  for (const auto& row : country_rows()) {
    if (key == lower_case(row[0]) || key == lower_case(row[1]) || key == lower_case(row[2]))
      return country_source(row);
    names.emplace_back(row[2]);
  }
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
    try {
      zone = yearly_average(text).source.substr(std::string_view("country:").size());
    } catch (const Error&) {
      // The text is not repeated, in case it holds a token.
      throw Error(
          "a zone of Electricity Maps is a code such as DE or US-CAL-CISO, and its token goes in "
          "WATTMARK_ELECTRICITYMAPS_TOKEN");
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
  for (const auto& row : country_rows()) sources.push_back(country_source(row));
  return sources;
}

}  // namespace wattmark
