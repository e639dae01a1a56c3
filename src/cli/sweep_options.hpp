// The options of `sweep`, and the plan that they make.
#pragma once

#include "cli/settings.hpp"
#include "model/sweep.hpp"

namespace wattmark {

std::pair<std::string, std::vector<std::string>> parse_sweep_parameter(std::string_view text);

namespace option {

inline constexpr Option kParam{"param", "NAME=A,B",
                               "The values to put in place of {NAME}; may be repeated",
                               parse_sweep_parameter, kRepeats};
inline constexpr Option kPrepare{"prepare", "'CMD'",
                                 "Run through sh before each trial, and not measured"};
inline constexpr Option kCleanup{"cleanup", "'CMD'", "The same after each trial, however it ends"};

}  // namespace option

OptionList sweep_options();

/// For a new sweep. With --resume it is the sweep's own, and `settings` gets back what it was begun
/// with.
SweepPlan open_sweep(Settings& settings);

/// With the combination's values in the command, and in the options that may have them.
Settings settings_for(const Combination& combination, Settings settings);

/// Whether a command or an option has {NAME} in it.
bool is_placed(const std::string& name, const Settings& settings);

}  // namespace wattmark
