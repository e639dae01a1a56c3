// The user's own table of times and intensities.

#include "formats/intensity_csv.hpp"
#include "grid/grid.hpp"
#include "model/error.hpp"
#include "model/utc.hpp"

namespace wattmark {
namespace {

constexpr size_t kLargestFile = size_t{64} << 20;

class IntensityFile : public Grid {
 public:
  /// `place` is a path, and perhaps '#' and a column's heading.
  IntensityFile(const std::string& place, const std::string& zone) {
    const size_t mark = is_present(place) ? std::string::npos : place.rfind('#');
    const Path path = place.substr(0, mark);
    name = path.filename().string();
    table = read_intensity_csv(read_file(path, kLargestFile), name,
                               mark != std::string::npos ? place.substr(mark + 1) : "", zone);
  }

  std::string name;
  IntensityTable table;

 private:
  std::string fetch(Period period, SlotTable& slots) override {
    for (const Slot& slot : table.slots) {
      if (slot.period.overlaps({period.begin, period.end + kDay})) slots.add(slot);
    }
    for (const IntensityTable::Gap& gap : table.gaps) {
      if (gap.period.overlaps(period)) return gap.message;
    }
    return strf("{} covers only {} to {}", name, in_utc(table.slots.front().period.begin),
                in_utc(table.slots.back().period.end));
  }

  std::vector<std::string> notes(Period period) const override {
    const auto matters = [&](const auto& gap) { return gap.period.overlaps(period); };
    if (table.gaps.empty() || std::ranges::any_of(table.gaps, matters)) return {};
    return {strf("{}. This result does not need {}.", table.gaps[0].message,
                 table.gaps.size() == 1
                     ? "that time"
                     : strf("that gap or the {} after it", table.gaps.size() - 1))};
  }
};

}  // namespace

std::unique_ptr<Grid> open_intensity_file(const std::string& place, const std::string& zone) {
  return std::make_unique<IntensityFile>(place, zone);
}

CarbonSource resolve_intensity_file(const std::string& place, const std::string& zone) {
  if (place.empty()) throw Error("file: needs a path, as in file:grid.csv");
  const IntensityFile file(place, zone);
  // An absolute path, so that a later fill finds it from any folder.
  return {.source = "file:" + std::filesystem::absolute(place).string(),
          .place = file.name,
          .basis = basis_of(file.table.slots),
          .varies = true,
          .emissions = emissions_of(file.table.slots),
          .timezone = file.table.assumed_zone};
}

}  // namespace wattmark
