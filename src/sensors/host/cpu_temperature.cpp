// The temperature of the hottest CPU package.

#include <algorithm>

#include "sensors/sources.hpp"
#include "text/numbers.hpp"

namespace wattmark {
namespace {

class CpuTemperature : public Sensor {
 public:
  explicit CpuTemperature(const Path& sysfs) {
    channels = {Channel::temperature};
    for (const std::string& entry : names_in(sysfs / "class/hwmon")) {
      const Path monitor = sysfs / "class/hwmon" / entry;
      const std::string driver = read_attribute(monitor / "name").value_or("");
      // The first sensor of each is the whole package's.
      if (driver == "coretemp" || driver == "k10temp") files_.push_back(monitor / "temp1_input");
    }
  }

  void read_host(Reading& reading) override {
    std::optional<double> hottest;
    for (const Path& file : files_)
      hottest = std::max(hottest, parse_number(read_attribute(file, 64).value_or("")));
    if (hottest) reading.set(Channel::temperature, *hottest / 1000);
  }

 private:
  std::vector<Path> files_;
};

}  // namespace

std::unique_ptr<Sensor> open_cpu_temperature(const Path& sysfs) {
  return std::make_unique<CpuTemperature>(sysfs);
}

}  // namespace wattmark
