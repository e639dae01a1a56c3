#include "grid/gb_regions.hpp"

#include "formats/pattern.hpp"
#include "model/error.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

std::string normalised_region(std::string_view name) {
  std::string letters = replace_all(lower_case(name), "&", "and");
  std::erase_if(letters, [](char c) { return c == ' ' || c == '-' || c == '_'; });
  return letters;
}

CarbonSource source_at(std::string_view key, std::string place) {
  return {.source = strf("gb:{}", key),
          .place = std::move(place),
          .basis = "generation only",
          .varies = true,
          .emissions = Emissions::generation};
}

}  // namespace

std::optional<int> gb_region_id(std::string_view name) {
  for (int id = 1; id <= static_cast<int>(kGbRegions.size()); ++id) {
    if (normalised_region(name) == normalised_region(kGbRegions[id - 1]) || parse_count(name) == id)
      return id;
  }
  return std::nullopt;
}

CarbonSource resolve_gb_place(std::string_view place) {
  if (place.empty() || lower_case(place) == kGbNational)
    return source_at(kGbNational, "Great Britain");
  if (const std::optional<int> id = gb_region_id(place))
    return source_at(kGbRegions[*id - 1], std::string(kGbRegions[*id - 1]));
  const std::string capitals = upper_case(place);
  // The service needs only the first half of a postcode. The second is dropped for privacy.
  const Match postcode =
      Pattern(R"(^([A-Z]{1,2}[0-9][A-Z0-9]??) *(?:[0-9][A-Z]{2})?\z)").first(capitals);
  if (postcode && capitals.starts_with("BT"))
    throw Error("{} is in Northern Ireland, which is not on the GB grid", place);
  if (postcode) return source_at(postcode.text(1), postcode.text(1));
  std::vector<std::string> names(kGbRegions.begin(), kGbRegions.end());
  names.emplace_back(kGbNational);
  throw Error("'{}' is not a GB region or postcode; wattmark carbon regions lists them.{}", place,
              suggestion(place, names));
}

}  // namespace wattmark
