#include "grid/grid.hpp"

#include "model/error.hpp"
#include "model/utc.hpp"

namespace wattmark {

GridRead Grid::read(Period period, Seconds ahead) {
  SlotTable slots;
  const std::string failure = fetch(period, slots);
  GridRead read{.slots = slots.within({period.begin, period.end + ahead}), .notes = notes(period)};
  if (const std::vector<Period> gaps = slots.gaps(period); !gaps.empty()) {
    read.failure =
        failure.empty() ? strf("the service has no figure for {}", in_utc(gaps[0].begin)) : failure;
  }
  return read;
}

std::unique_ptr<Grid> open_grid(const CarbonSource& source, const GridAccess& access) {
  const size_t colon = source.source.find(':');
  const std::string kind = source.source.substr(0, colon);
  const std::string place = source.source.substr(colon + 1);
  if (kind == "gb") return open_gb(place, access);
  if (kind == "electricitymaps") return open_electricity_maps(place, access);
  if (kind == "file") return open_intensity_file(place, source.timezone);
  throw Error("unknown carbon source '{}'. Name another with --carbon", source.source);
}

GridRead Grids::read(const CarbonSource& source, Period period) {
  std::unique_ptr<Grid>& grid = opened_[source.source + '\n' + source.timezone];
  if (!grid) grid = open_grid(source, access_);
  return grid->read(period);
}

}  // namespace wattmark
