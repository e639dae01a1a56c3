#include "store/sample_csv.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr std::string_view kFirstColumns = "time_s,device";
constexpr size_t kLongestCell = 32;

/// To six decimals, the resolution of the finest sensor. Formatting a double needs large tables,
/// which cost a sampler a tenth of its CPU time, since it always wakes with cold caches.
char* write_number(char* at, double value) {
  if (!(std::abs(value) < 9e18)) return at;
  if (value < 0) *at++ = '-';
  const auto whole = static_cast<long long>(std::abs(value));
  long long millionths = std::llround((std::abs(value) - static_cast<double>(whole)) * 1e6);
  at = std::to_chars(at, at + 20, whole + millionths / 1000000).ptr;
  millionths %= 1000000;
  if (millionths != 0) *at++ = '.';
  for (int place = 100000; millionths != 0; place /= 10) {
    *at++ = static_cast<char>('0' + millionths / place);
    millionths %= place;
  }
  return at;
}

}  // namespace

SampleColumns SampleColumns::first(size_t count) {
  SampleColumns columns;
  for (size_t i = 0; i < count; ++i) columns.channels_.emplace_back(static_cast<Channel>(i));
  return columns;
}

std::optional<SampleColumns> SampleColumns::from_header(std::string_view line) {
  if (!line.starts_with(kFirstColumns)) return std::nullopt;
  SampleColumns columns;
  const std::vector<std::string_view> names = split(line, ',');
  for (size_t i = 2; i < names.size(); ++i) {
    const auto* known = std::find(kChannelNames.begin(), kChannelNames.end(), names[i]);
    std::optional<Channel>& channel = columns.channels_.emplace_back();
    if (known != kChannelNames.end()) channel = static_cast<Channel>(known - kChannelNames.begin());
  }
  return columns;
}

std::string SampleColumns::header() const {
  std::string line(kFirstColumns);
  for (const std::optional<Channel> channel : channels_) {
    line.append(",").append(channel ? name_of(*channel) : "");
  }
  return line + '\n';
}

void SampleColumns::append_row(const Reading& reading, std::string& out) const {
  std::array<char, (kChannelCount + 3) * kLongestCell> row;
  char* at = write_number(row.data(), reading.time.value);
  *at++ = ',';
  at = write_number(at, reading.device);
  for (const std::optional<Channel> channel : channels_) {
    *at++ = ',';
    if (channel && reading.has(*channel)) at = write_number(at, reading[*channel]);
  }
  *at++ = '\n';
  out.append(row.data(), at);
}

std::optional<Reading> SampleColumns::parse_row(std::string_view line) const {
  const char* const end = line.data() + line.size();
  Reading reading;
  auto parsed = std::from_chars(line.data(), end, reading.time.value);
  const auto at_comma = [&] {
    return parsed.ec == std::errc() && parsed.ptr != end && *parsed.ptr == ',';
  };
  if (!at_comma() || !std::isfinite(reading.time.value)) return std::nullopt;
  parsed = std::from_chars(parsed.ptr + 1, end, reading.device);
  for (const std::optional<Channel> channel : channels_) {
    if (!at_comma()) return std::nullopt;
    if (++parsed.ptr == end || *parsed.ptr == ',') continue;
    double value = 0;
    parsed = std::from_chars(parsed.ptr, end, value);
    if (!std::isfinite(value)) return std::nullopt;
    if (channel) reading.set(*channel, value);
  }
  if (parsed.ec != std::errc() || parsed.ptr != end) return std::nullopt;
  return reading;
}

}  // namespace wattmark
