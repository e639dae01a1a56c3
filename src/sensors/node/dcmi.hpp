#pragma once

#include <optional>
#include <string_view>

#include "model/units.hpp"

namespace wattmark {

/// The present power, from what `ipmitool dcmi power reading` or FreeIPMI's `ipmi-dcmi
/// --get-system-power-statistics` prints.
std::optional<Watts> dcmi_power_in(std::string_view output);

}  // namespace wattmark
