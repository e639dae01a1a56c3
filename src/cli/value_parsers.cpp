#include "cli/value_parsers.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "cli/output.hpp"
#include "formats/pattern.hpp"
#include "model/utc.hpp"
#include "os/descriptor.hpp"
#include "sensors/gpu/gpu_selection.hpp"
#include "sensors/sources.hpp"
#include "text/dates.hpp"
#include "text/time_zone.hpp"
#include "text/words.hpp"

namespace wattmark {

LogLevel parse_log_level(std::string_view text) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"trace", "debug", "info", "warn", "error", "off"});
  const auto* found = std::find(kNames.begin(), kNames.end(), lower_case(trim(text)));
  if (found == kNames.end())
    throw Error("'{}' is not off, error, warn, info, debug or trace", text);
  return static_cast<LogLevel>(found - kNames.begin());
}

Work parse_work(std::string_view text) {
  const std::optional<Work> work = work_from(text);
  if (!work) throw Error("'{}' is not a positive number and a unit, such as 50000:image", text);
  return *work;
}

std::pair<std::string, std::string> parse_tag(std::string_view text) {
  const size_t equals = text.find('=');
  const std::string_view key = trim(text.substr(0, equals));
  if (equals == std::string_view::npos || key.empty())
    throw Error("'{}' is not of the form KEY=VALUE, such as model=resnet50", text);
  return {std::string(key), std::string(trim(text.substr(equals + 1)))};
}

std::optional<Seconds> parse_moment(const std::string& text, const std::string& zone) {
  std::optional<Stamp> stamp = parse_stamp(text);
  if (!stamp) stamp = parse_stamp(text + " 00:00");
  if (!stamp || stamp->ambiguous) return std::nullopt;
  return stamp->offset ? stamp->wall_clock - *stamp->offset
                       : TimeZone(zone).to_unix(stamp->wall_clock, {});
}

std::string parse_gpus(std::string_view text) {
  std::string request(trim(text));
  if (const std::string word = lower_case(request); word == "all" || word == "none") request = word;
  check_gpu_request(request);
  return request;
}

double parse_threshold(std::string_view text) {
  const std::optional<double> share = parse_scaled(text, {{"%", 0.01}, {"", 1}});
  if (share && !text.ends_with('%') && *share >= 1)
    throw Error("'{0}' is unclear. Write {0}%", text);
  if (!share || *share <= 0 || *share > 100)
    throw Error("'{}' is not a share above zero, such as 5%", text);
  return *share;
}

std::string parse_interface(std::string_view text) {
  if (!find_in(text, R"(\A\w[\w.:-]{0,14}\z)"))
    throw Error("'{}' is not the name of a network interface, such as ib0", text);
  return std::string(text);
}

std::string parse_engine(std::string_view text) {
  std::string name = lower_case(trim(text));
  if (name != "docker" && name != "podman" && name != "apptainer")
    throw Error("'{}' is not docker, podman or apptainer", text);
  return name;
}

std::string parse_node_meter(std::string_view text) {
  std::string name = lower_case(trim(text));
  if (name == "auto") return "";
  if (name != "none" &&
      (name.empty() || std::ranges::count(kSensorSources, name, &SensorSource::node_meter) == 0))
    throw Error("'{}' is not auto, acpi, cray, grace, ipmi or none", text);
  return name;
}

ChargedOn parse_charge(std::string_view text) {
  const std::string name = lower_case(trim(text));
  for (const ChargedOn basis : {ChargedOn::energy, ChargedOn::own, ChargedOn::node}) {
    if (name == kChargedOnNames.at(static_cast<size_t>(basis)) || name == metric_of(basis).name)
      return basis;
  }
  throw Error("'{}' is not energy, own or node", text);
}

std::string parse_absolute_folder(std::string_view text) {
  const Path path = Path(text).lexically_normal();
  if (path.is_relative() || path == "/")
    throw Error("'{}' is not the whole path of a folder, such as /root/results", text);
  return std::string(text);
}

Path parse_existing_folder(std::string_view text) {
  if (!is_folder(text)) throw Error("{} is not a folder", text);
  return text;
}

Path parse_output_file(std::string_view text) {
  Path path = text == "-" ? "/dev/stdout" : text;
  check_output(path);
  const Path folder = std::filesystem::absolute(path).parent_path();
  if (!is_present(path) && access(folder.c_str(), W_OK) != 0)
    throw Error("cannot write {}: {}", text, describe_errno(errno));
  return path;
}

std::string parse_timezone(std::string_view text) {
  const TimeZone throws_if_unknown(text);
  return std::string(text);
}

double parse_pue(std::string_view text) {
  const std::optional<double> pue = parse_number(text);
  if (!pue || *pue < 1 || *pue > 10) {
    throw Error("'{}' is not a PUE, which is a building's energy over its computers': from 1 to 10",
                text);
  }
  return *pue;
}

Price parse_price(std::string_view text) {
  const Match match =
      Pattern(
          R"((?i)^\s*([^\d\s.,/-]{0,4})\s*([\d.,]+)\s*([^\d\s.,/]{0,4})\s*(?:/\s*([km])wh)?\s*\z)")
          .first(text);
  const std::optional<double> amount = parse_written_number(match.text(2), DecimalMark::unknown);
  if (!amount || (!match.text(1).empty() && !match.text(3).empty()))
    throw Error("'{}' is not a price for a kWh, such as 0.28 or 0.28GBP", text);
  return {*amount / (lower_case(match.text(4)) == "m" ? 1000 : 1), match.text(1) + match.text(3)};
}

Grams parse_mass(std::string_view text) {
  const std::optional<double> grams =
      parse_scaled(text, {{"", 1e3}, {"g", 1}, {"kg", 1e3}, {"t", 1e6}});
  if (!grams || *grams > 1e12) throw Error("'{}' is not a mass of CO2e, such as 164kg", text);
  return Grams(*grams);
}

Seconds parse_lifetime(std::string_view text) {
  const std::optional<double> years = parse_number(text);
  const Seconds life = years ? kYear * *years : parse_duration(text);
  if (life < kDay || life > kYear * 100) throw Error("'{}' is not a lifetime, such as 4y", text);
  return life;
}

double parse_share(std::string_view text) {
  const std::optional<double> share = parse_scaled(text, {{"", 1}, {"%", 0.01}});
  if (!share || *share <= 0 || *share > 1) throw Error("'{}' is not a share, such as 25%", text);
  return *share;
}

std::string parse_url(std::string_view text) {
  if (!text.starts_with("https://") && !text.starts_with("http://"))
    throw Error("it must start with https:// or http://");
  return std::string(trim(text));
}

std::string parse_token(std::string_view text) {
  const std::string_view token = trim(text);
  if (std::ranges::any_of(token, [](unsigned char c) { return c <= ' ' || c > '~'; }))
    throw Error("a token has only printable ASCII characters, and no spaces");
  return std::string(token);
}

}  // namespace wattmark
