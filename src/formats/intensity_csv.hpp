// A table of times and carbon intensities, as people and spreadsheets save it. docs/carbon.md lists
// the forms.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/carbon.hpp"

namespace wattmark {

struct IntensityTable {
  struct Gap {
    Period period;
    std::string message;  ///< Names the line.
  };

  std::vector<Slot> slots;  ///< In order; at least one.
  std::vector<Gap> gaps;
  std::string assumed_zone;  ///< Empty if the file gives its own.
};

/// `column` is the heading of the intensities, or empty. Throws, naming `file` and the line.
IntensityTable read_intensity_csv(std::string_view bytes, const std::string& file,
                                  const std::string& column, const std::string& zone);

}  // namespace wattmark
