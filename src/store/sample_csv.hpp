// The sample files: a header, then one row per device per tick. An empty cell is a value that was
// not read.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/reading.hpp"

namespace wattmark {

class SampleColumns {
 public:
  explicit SampleColumns(const std::vector<Channel>& channels = {})
      : channels_(channels.begin(), channels.end()) {}
  /// The first `count` channels.
  static SampleColumns first(size_t count);
  /// Columns that a later release added are skipped. Nothing if the line is not a header.
  static std::optional<SampleColumns> from_header(std::string_view line);

  std::string header() const;
  void append_row(const Reading& reading, std::string& out) const;
  /// Nothing if the row is damaged.
  std::optional<Reading> parse_row(std::string_view line) const;

 private:
  std::vector<std::optional<Channel>> channels_;
};

}  // namespace wattmark
