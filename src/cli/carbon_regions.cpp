
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "grid/carbon_source.hpp"
#include "present/carbon_text.hpp"
#include "store/carbon_json.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

int regions(const Settings& settings) {
  std::vector<CarbonSource> sources = named_sources();
  const std::string wanted = join(settings.operands, " ");
  std::vector<std::string> places;
  std::erase_if(sources, [&](const CarbonSource& source) {
    places.push_back(source.place);
    if (wanted.empty()) return source.is_average && !settings.wants_json();
    return !contains(lower_case(source.source + '\n' + source.place), lower_case(wanted));
  });
  if (sources.empty())
    throw Error("no region or country matches '{}'.{}", wanted, suggestion(wanted, places));
  print(settings.wants_json() ? to_json(sources)
                              : regions_text(sources, wanted.empty(), stdout_style()));
  return 0;
}

}  // namespace

Subcommand carbon_regions_subcommand() {
  return {
      .name = "carbon regions",
      .purpose = "List the places that --carbon takes",
      .example = "wattmark carbon regions scotland",
      .operands = {Operands::any, "TEXT", "Only the regions and countries whose names hold this"},
      .options = {option::kJson},
      .run = regions};
}

}  // namespace wattmark
