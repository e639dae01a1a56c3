#include "present/quantities.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <ctime>

#include "model/strf.hpp"

namespace wattmark {
namespace {

constexpr double kLeastKilowattHours = 0.01;

std::string with_prefix(double value, std::string_view unit, int lowest, int highest) {
  constexpr std::array kPrefixes{"n", "u", "m", "", "k", "M", "G", "T", "P"};
  int step = 0;
  for (; std::abs(value) >= 999.5 && step < highest; ++step) value /= 1000;
  for (; value != 0 && std::abs(value) < 0.9995 && step > lowest; --step) value *= 1000;
  return strf("{} {}{}", figures(value), kPrefixes.at(step + 3), unit);
}

std::string binary(double value, std::string_view unit) {
  constexpr std::array kPrefixes{"", "Ki", "Mi", "Gi", "Ti", "Pi"};
  size_t step = 0;
  for (; std::abs(value) >= 1024 && step + 1 < kPrefixes.size(); ++step) value /= 1024;
  return strf("{} {}{}", step == 0 ? strf("{:.0f}", value) : figures(value), kPrefixes[step], unit);
}

std::string duration(double seconds) {
  if (seconds < 119.5 || seconds > 1e12) return with_prefix(seconds, "s", -3, 0);
  const long long whole = std::llround(seconds);
  if (whole < 3600) return strf("{} min {} s", whole / 60, whole % 60);
  const long long minutes = (whole + 30) / 60;
  return strf("{} h {} min", minutes / 60, minutes % 60);
}

}  // namespace

std::string figures(double value, int count) {
  const double size = std::abs(value);
  if (size == 0) return "0";
  if (size < 1e-4 || size >= 1e12) return strf("{:.{}g}", value, count);
  // 99.96 rounds up into the next decade.
  const double rounded_up = size * (1 + 0.5 * std::pow(10, -count));
  return strf("{:.{}f}", value,
              std::max(0, count - 1 - static_cast<int>(std::floor(std::log10(rounded_up)))));
}

std::string quantity(double value, std::string_view unit) {
  const std::string_view base = unit.substr(0, unit.find('/'));
  if (unit == "s") return duration(value);
  if (unit == "%") return strf("{:.{}f}%", value, value > 0 && value < 9.95 ? 1 : 0);
  if (unit == "C") return strf("{:.0f} C", value);
  if (unit == "B") return binary(value, unit);
  if (unit == "1/min") return strf("{:.0f}/min", value);
  if (unit == "g/kWh") return figures(value) + " g/kWh";
  if (unit == "kWh" && value != 0 && std::abs(value) < kLeastKilowattHours)
    return with_prefix(value * 1000, "Wh", -2, 0);
  if (unit == "kWh") return figures(value) + " kWh";
  if (base == "s") return with_prefix(value, printable(unit), -3, 0);
  if (base == "g" || base == "Wh") return with_prefix(value, printable(unit), -2, 1);
  if (base == "J" || base == "W") return with_prefix(value, printable(unit), -3, 3);
  if (base == "Hz" || base == "FLOP" || base == "B" || base == "bit") {
    return with_prefix(value, printable(unit), 0, 5);
  }
  std::string number = value == std::trunc(value) && std::abs(value) < 1e12 ? strf("{:.0f}", value)
                                                                            : figures(value, 4);
  if (unit.empty()) return number;
  return unit.starts_with("1/") ? number + printable(unit.substr(1))
                                : number + ' ' + printable(unit);
}

bool is_in_kilowatt_hours(Joules whole) {
  return whole >= kKilowattHour * kLeastKilowattHours;
}

Metric in_units_for(Metric metric, Joules whole) {
  if (metric.unit != "J" || !is_in_kilowatt_hours(whole)) return metric;
  const auto convert = [](double& joules) { joules /= kKilowattHour.value; };
  metric.unit = "kWh";
  convert(metric.value);
  std::ranges::for_each(metric.values, convert);
  if (metric.interval) std::ranges::for_each(*metric.interval, convert);
  if (metric.total) convert(*metric.total);
  if (metric.uncertainty) convert(*metric.uncertainty);
  return metric;
}

std::string energy_in_words(Joules part, Joules whole) {
  const Metric shown = in_units_for({.value = part.value, .unit = "J"}, std::max(part, whole));
  return quantity(shown.value, shown.unit);
}

std::string gpus_in_words(const std::vector<int>& indices) {
  std::vector<std::string> ranges;
  for (size_t first = 0, last = 0; first < indices.size(); first = ++last) {
    while (last + 1 < indices.size() && indices[last + 1] == indices[last] + 1) ++last;
    if (last == first + 1) last = first;
    ranges.push_back(last > first ? strf("{}-{}", indices[first], indices[last])
                                  : std::to_string(indices[first]));
  }
  return strf("GPU{} {}", indices.size() > 1 ? "s" : "", join(ranges, ", "));
}

std::string exact_quantity(double value, std::string_view unit) {
  // It keeps the prefix and the spacing that `quantity` chooses, where that is one number and a
  // unit.
  std::string usual = quantity(value, unit);
  const size_t end = std::min(usual.find_first_not_of("-0123456789.e+"), usual.size());
  const double shown = std::strtod(usual.c_str(), nullptr);
  if (value == 0) return usual;
  const double base = unit == "B" ? 1024 : 1000;
  const double scale =
      shown == 0 ? 1 : std::pow(base, std::round(std::log(value / shown) / std::log(base)));
  if (unit == "s" && value >= 119.5) return strf("{:.7g} s", value);
  return strf("{:.7g}{}", value / scale, usual.substr(end));
}

std::optional<std::string> notable_uncertainty(const Metric* metric) {
  if (metric == nullptr || !metric->uncertainty || *metric->uncertainty <= metric->value * 0.01)
    return std::nullopt;
  if (metric->value <= 0) return quantity(*metric->uncertainty, metric->unit);
  return quantity(100 * *metric->uncertainty / metric->value, "%");
}

std::string brief(const Metric* metric) {
  if (metric == nullptr) return "-";
  return quantity(metric->value, metric->unit) + (metric->partial ? "*" : "");
}

std::string estimate_mark(const Metric* metric, bool has_gpus) {
  return metric != nullptr && metric->source == Source::estimated && !has_gpus ? "~" : "";
}

std::string with_interval(const Metric& metric, const Style& style) {
  if (!metric.interval) return brief(&metric);
  const auto [low, high] = *metric.interval;
  if (low == high) return brief(&metric);
  const double half = high - metric.value;
  if (low <= 0 && metric.value > 0 && !metric.values.empty() &&
      std::ranges::min(metric.values) >= 0)
    return strf("{} (0 to {})", brief(&metric), quantity(high, metric.unit));
  const double percent = 100 * half / std::abs(metric.value);
  int decimals = percent < 9.95 ? 1 : 0;
  if (percent < 0.095) decimals = 2;
  return strf("{} {}{}", brief(&metric), style.unicode ? "\u00B1" : "+-",
              percent < 100 ? strf("{:.{}f}%", percent, decimals) : quantity(half, metric.unit));
}

std::string stopwatch(Seconds time) {
  const auto whole = static_cast<long long>(std::min(time.value, 1e12));
  if (whole < 3600) return strf("{}:{:02}", whole / 60, whole % 60);
  return strf("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::string local_date(Seconds unix_time, const char* pattern) {
  if (!(unix_time.value > 0 && unix_time.value < 1e11)) return "-";
  const auto whole = static_cast<time_t>(unix_time.value);
  tm parts{};
  std::array<char, 64> text{};
  return {text.data(), strftime(text.data(), text.size(), pattern, localtime_r(&whole, &parts))};
}

}  // namespace wattmark
