#include "cli/carbon_settings.hpp"

#include "cli/options.hpp"
#include "formats/pattern.hpp"
#include "grid/carbon_source.hpp"
#include "model/utc.hpp"
#include "os/environment.hpp"
#include "text/numbers.hpp"
#include "text/time_zone.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

double parse_pue(const std::string& text) {
  const std::optional<double> pue = parse_number(text);
  if (!pue || *pue < 1 || *pue > 10) {
    throw Error("'{}' is not a PUE, which is a building's energy over its computers': from 1 to 10",
                text);
  }
  return *pue;
}

Price parse_price(const std::string& text) {
  const Match match =
      Pattern(
          R"((?i)^\s*([^\d\s.,/-]{0,4})\s*([\d.,]+)\s*([^\d\s.,/]{0,4})\s*(?:/\s*([km])wh)?\s*\z)")
          .first(text);
  const std::optional<double> amount = parse_written_number(match.text(2), DecimalMark::unknown);
  if (!amount || (!match.text(1).empty() && !match.text(3).empty()))
    throw Error("'{}' is not a price for a kWh, such as 0.28 or 0.28GBP", text);
  return {*amount / (lower_case(match.text(4)) == "m" ? 1000 : 1), match.text(1) + match.text(3)};
}

Grams parse_mass(const std::string& text) {
  const std::optional<double> grams =
      parse_scaled(text, {{"", 1e3}, {"g", 1}, {"kg", 1e3}, {"t", 1e6}});
  if (!grams || *grams > 1e12) throw Error("'{}' is not a mass of CO2e, such as 164kg", text);
  return Grams(*grams);
}

Seconds parse_lifetime(const std::string& text) {
  const std::optional<double> years = parse_number(text);
  const Seconds life = years ? kYear * *years : parse_duration(text);
  if (life < kDay || life > kYear * 100) throw Error("'{}' is not a lifetime, such as 4y", text);
  return life;
}

double parse_share(const std::string& text) {
  const std::optional<double> share = parse_scaled(text, {{"", 1}, {"%", 0.01}});
  if (!share || *share <= 0 || *share > 1) throw Error("'{}' is not a share, such as 25%", text);
  return *share;
}

// This never repeats its text, which may hold a secret.
std::string parse_url(const std::string& text) {
  if (!text.starts_with("https://") && !text.starts_with("http://"))
    throw Error("it must start with https:// or http://");
  return std::string(trim(text));
}

}  // namespace

std::string parse_token(const std::string& text) {
  const std::string_view token = trim(text);
  if (std::any_of(token.begin(), token.end(), [](unsigned char c) { return c <= ' ' || c > '~'; }))
    throw Error("a token has only printable ASCII characters, and no spaces");
  return std::string(token);
}

std::optional<double> pue_from(const Settings& settings) {
  return settings.get("pue", parse_pue);
}

std::vector<CarbonSource> carbon_sources_from(const Settings& settings) {
  settings.get("timezone", [](const std::string& name) { return TimeZone(name); });
  std::vector<CarbonSource> sources = settings.all("carbon", [&](const std::string& text) {
    return resolve_carbon_source(text, settings.text("timezone"));
  });
  if (sources.empty()) sources.push_back(resolve_carbon_source(""));
  for (CarbonSource& source : sources) source.pue = pue_from(settings).value_or(1);
  return sources;
}

Costing costing_from(const Settings& settings) {
  return {settings.get("price", parse_price), settings.get("embodied-gpu", parse_mass),
          settings.get("embodied-host", parse_mass), settings.get("lifetime", parse_lifetime),
          settings.get("share", parse_share)};
}

GridAccess grid_access_from(const Settings& settings) {
  GridAccess access;
  access.gb_url = settings.get("gb-carbon-url", parse_url).value_or(access.gb_url);
  access.electricity_maps_url =
      settings.get("electricitymaps-url", parse_url).value_or(access.electricity_maps_url);
  access.electricity_maps_token = settings.get("electricitymaps-token", parse_token).value_or("");
  if (const std::optional<std::string> cache = user_folder("XDG_CACHE_HOME", ".cache"))
    access.cache = Path(*cache) / "wattmark";
  return access;
}

std::vector<Option> with_carbon_options(std::vector<Option> options) {
  options.insert(options.end(),
                 {option::kCarbon,
                  option::kPue,
                  option::kTimezone,
                  {"price", "AMOUNT", "Of a kWh, such as 0.28GBP"},
                  {"embodied-gpu", "164kg", "The carbon of making each GPU"},
                  {"embodied-host", "1200kg", "The carbon of making the rest of the machine"},
                  {"lifetime", "4y", "How long the hardware serves"},
                  {"share", "25%", "How much of that hardware the job holds"}});
  return options;
}

}  // namespace wattmark
