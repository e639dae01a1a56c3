// CPU energy counters, through the kernel's powercap files.
#pragma once

#include <optional>
#include <vector>

#include "model/event.hpp"
#include "os/files.hpp"

namespace wattmark {

class Rapl {
 public:
  explicit Rapl(const Path& sysfs);

  /// The counters that can be read, none of which is inside another but for the platform's.
  const ZonesFound& found() const { return found_; }

  std::optional<Joules> read(size_t zone) const;

 private:
  void add_zones(const Path& powercap, std::string_view prefix);

  ZonesFound found_;
  std::vector<Path> counters_;
  std::optional<Path> forbidden_;
};

}  // namespace wattmark
