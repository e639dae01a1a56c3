#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "model/carbon.hpp"

namespace wattmark {

/// The service's id of each is its position, from 1.
inline constexpr auto kGbRegions = std::to_array<std::string_view>(
    {"North Scotland", "South Scotland", "North West England", "North East England", "Yorkshire",
     "North Wales & Merseyside", "South Wales", "West Midlands", "East Midlands", "East England",
     "South West England", "South England", "London", "South East England", "England", "Scotland",
     "Wales", "GB"});

inline constexpr std::string_view kGbNational = "national";

/// Takes an id or a name. Letter case, spaces, hyphens and underscores are ignored.
std::optional<int> gb_region_id(std::string_view name);

/// A region's name or id, a postcode, or "national". Throws on anything else.
CarbonSource resolve_gb_place(std::string_view place);

}  // namespace wattmark
