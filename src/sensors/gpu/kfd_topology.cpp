#include "sensors/gpu/kfd_topology.hpp"

#include <algorithm>
#include <charconv>
#include <map>

#include "model/strf.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

/// Lines such as "simd_count 440". The numbers are decimal, and an id needs all 64 bits.
std::map<std::string, uint64_t> node_properties(const Path& node) {
  std::map<std::string, uint64_t> properties;
  const std::string text = read_attribute(node / "properties").value_or("");
  for (const std::string_view line : split(text, '\n')) {
    const std::vector<std::string_view> fields = words_of(line);
    if (fields.size() != 2) continue;
    std::from_chars(fields[1].data(), fields[1].data() + fields[1].size(),
                    properties[std::string(fields[0])]);
  }
  return properties;
}

}  // namespace

std::vector<KfdDevice> kfd_devices(const Path& sysfs) {
  const Path folder = sysfs / "class/kfd/kfd/topology/nodes";
  std::vector<std::string> nodes = names_in(folder);
  std::ranges::sort(nodes, {}, parse_count);
  std::vector<KfdDevice> devices;
  for (const std::string& node : nodes) {
    std::map<std::string, uint64_t> properties = node_properties(folder / node);
    // A CPU has no SIMDs. A card that this cgroup may not use cannot be read, and ROCm skips it
    // too.
    if (properties["simd_count"] == 0) continue;
    const uint64_t location = properties["location_id"];
    const uint64_t id = properties["unique_id"];
    devices.push_back({strf("{:04x}:{:02x}:{:02x}.{}", properties["domain"], (location >> 8) & 0xff,
                            (location >> 3) & 0x1f, location & 7),
                       id != 0 ? strf("GPU-{:016x}", id) : ""});
  }
  return devices;
}

}  // namespace wattmark
