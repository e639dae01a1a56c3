// Numbers for people: three significant figures, in a unit of a fitting size.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/metric.hpp"
#include "model/units.hpp"
#include "present/style.hpp"

namespace wattmark {

/// With that many significant figures, or more if its whole part has more.
std::string figures(double value, int count = 3);

/// Units that it does not know, such as a workload's own, are not scaled.
std::string quantity(double value, std::string_view unit);

/// A job of a real size is given in kWh, and a short test in joules.
bool is_in_kilowatt_hours(Joules whole);
/// A part of a run's energy, in the units that suit the `whole`.
std::string energy_in_words(Joules part, Joules whole);
/// The same for a metric. Any other than one in joules is left as it is.
Metric in_units_for(Metric metric, Joules whole);

/// "GPU 2", or "GPUs 0-3, 6". The indices must be in order.
std::string gpus_in_words(const std::vector<int>& indices);

/// For a limit, or a figure close to one: with up to seven significant figures, and no zeros to
/// fill up.
std::string exact_quantity(double value, std::string_view unit);

/// A metric's uncertainty as a share of it, such as "2.4%", if that is over 1%.
std::optional<std::string> notable_uncertainty(const Metric* metric);

/// A metric's value, with '*' if it is partial, or "-" if there is no such metric.
std::string brief(const Metric* metric);

/// "~" for a figure that is all an estimate, as energy is with no GPU and no RAPL. Otherwise empty.
std::string estimate_mark(const Metric* metric, bool has_gpus);

/// The value and its confidence interval: "61.2 s ±1.1%".
std::string with_interval(const Metric& metric, const Style& style);

/// 1:02:03
std::string stopwatch(Seconds time);

/// In this machine's time zone: 2026-12-25 09:17.
std::string local_date(Seconds unix_time, const char* pattern = "%Y-%m-%d %H:%M");

}  // namespace wattmark
