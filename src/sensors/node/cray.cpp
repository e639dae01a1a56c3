// The whole node's energy and power on HPE Cray machines. Both include the accelerators.

#include <utility>

#include "sensors/sources.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

/// Several times what the densest blades draw.
constexpr Watts kMostForBlade{20000};

/// Values that have not been updated for longer say nothing of the present.
constexpr Seconds kLongestStale{0.5};

class CrayCounters : public Sensor {
 public:
  explicit CrayCounters(Path folder) : folder_(std::move(folder)), startup_(text_of("startup")) {
    channels = {Channel::energy, Channel::power};
    if (!is_present(folder_ / "energy")) {
      found.reason = "this machine has no /sys/cray/pm_counters";
      return;
    }
    found.devices = {
        {.kind = DeviceKind::node, .id = "node", .vendor = "Cray", .stepped_up_to = kMostForBlade}};
  }

  void read(size_t /*device*/, Reading& reading) override {
    // The files are updated ten times a second, and `freshness` moves each time.
    std::string freshness;
    for (int tries = 0; tries < 3; ++tries) {
      freshness = text_of("freshness");
      reading.set(Channel::energy, number_in("energy", "J"));
      reading.set(Channel::power, number_in("power", "W"));
      if (text_of("freshness") == freshness) break;
    }
    if (freshness.empty() || std::exchange(freshness_, freshness) != freshness)
      refreshed_ = reading.time;
    if (reading.time - refreshed_ > kLongestStale) {
      reading = Reading(reading.time, reading.device);
      failure = "its files are no longer being updated";
    }
    // After a restart of the blade's controller, the counter is not the one that the run began
    // with.
    if (text_of("startup") != startup_) reading.erase(Channel::energy);
  }

 private:
  std::string text_of(const char* file) const {
    return read_attribute(folder_ / file, 64).value_or("");
  }

  /// A line such as "27725 J 1571230862955436 us". A node that runs cannot read 0.
  std::optional<double> number_in(const char* file, std::string_view unit) const {
    const std::string line = text_of(file);
    const std::vector<std::string_view> fields = words_of(line);
    const auto number =
        fields.size() > 1 && fields[1] == unit ? parse_number(fields[0]) : std::nullopt;
    return number > 0.0 ? number : std::nullopt;
  }

  Path folder_;
  std::string startup_;
  std::string freshness_;
  Seconds refreshed_;
};

}  // namespace

bool has_cray_counters(const Path& sysfs) {
  return is_present(sysfs / "cray/pm_counters/energy");
}

std::unique_ptr<Sensor> open_cray_counters(const Path& sysfs) {
  return std::make_unique<CrayCounters>(sysfs / "cray/pm_counters");
}

}  // namespace wattmark
