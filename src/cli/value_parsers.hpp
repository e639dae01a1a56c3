// From an option's text to its value. Each throws an Error that says what it accepts.
#pragma once

#include <string>

#include "model/error.hpp"
#include "model/run.hpp"
#include "os/files.hpp"
#include "os/log.hpp"
#include "text/numbers.hpp"

namespace wattmark {

template <int kLeast, int kMost = 1000000>
int parse_count_in(std::string_view text) {
  const std::optional<int> count = parse_count(text);
  if (!count || *count < kLeast || *count > kMost)
    throw Error("'{}' is not a whole number from {} to {}", text, kLeast, kMost);
  return *count;
}

template <int kMilliseconds>
Seconds parse_duration_from_ms(std::string_view text) {
  const Seconds duration = parse_duration(text);
  if (duration.value * 1000 < kMilliseconds)
    throw Error("'{}' is too short. The least is {}ms", text, kMilliseconds);
  return duration;
}

inline std::string parse_text(std::string_view text) {
  return std::string(text);
}

LogLevel parse_log_level(std::string_view text);
Work parse_work(std::string_view text);
std::pair<std::string, std::string> parse_tag(std::string_view text);
std::string parse_gpus(std::string_view text);
double parse_threshold(std::string_view text);
std::string parse_interface(std::string_view text);
std::string parse_engine(std::string_view text);
/// Empty for "auto".
std::string parse_node_meter(std::string_view text);
ChargedOn parse_charge(std::string_view text);
std::string parse_absolute_folder(std::string_view text);
Path parse_existing_folder(std::string_view text);
/// "-" is standard output.
Path parse_output_file(std::string_view text);
std::string parse_timezone(std::string_view text);
double parse_pue(std::string_view text);
Price parse_price(std::string_view text);
Grams parse_mass(std::string_view text);
Seconds parse_lifetime(std::string_view text);
double parse_share(std::string_view text);

/// A date, with or without a time of day, in that zone unless it has its own. Nothing if the text
/// is none, or if its day and month could be swapped.
std::optional<Seconds> parse_moment(const std::string& text, const std::string& zone);

// These two never quote the text in an error, because it may contain a secret.
std::string parse_url(std::string_view text);
std::string parse_token(std::string_view text);

}  // namespace wattmark
