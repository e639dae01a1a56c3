#include "sensors/sources.hpp"

namespace wattmark {

std::vector<SensorSource> sensor_sources(const Path& sysfs, std::string_view node_meter) {
  std::vector<SensorSource> sources;
  for (const SensorSource& source : kSensorSources) {
    const bool is_node_meter = !source.node_meter.empty();
    const bool is_wanted = is_node_meter && !node_meter.empty()
                               ? source.node_meter == node_meter
                               : source.is_there != nullptr && source.is_there(sysfs);
    if (!is_wanted) continue;
    sources.push_back(source);
    if (is_node_meter) node_meter = source.node_meter;
  }
  return sources;
}

}  // namespace wattmark
