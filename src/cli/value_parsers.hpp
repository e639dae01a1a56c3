// From an option's text to its value. Each throws an Error that says what it accepts.
#pragma once

#include <string>

#include "model/run.hpp"
#include "os/files.hpp"
#include "os/log.hpp"

namespace wattmark {

int parse_count_between(const std::string& text, int least, int most);
template <int kLeast, int kMost = 1000000>
int parse_count_in(const std::string& text) {
  return parse_count_between(text, kLeast, kMost);
}

Seconds parse_duration_at_least(const std::string& text, int milliseconds);
template <int kMilliseconds>
Seconds parse_duration_from_ms(const std::string& text) {
  return parse_duration_at_least(text, kMilliseconds);
}

std::string parse_text(const std::string& text);
bool parse_flag(const std::string& text);
LogLevel parse_log_level(const std::string& text);
MetricPattern parse_metric(const std::string& text);
Work parse_work(const std::string& text);
std::string parse_gpus(const std::string& text);
double parse_threshold(const std::string& text);
std::string parse_engine(const std::string& text);
std::string parse_absolute_folder(const std::string& text);
Path parse_existing_folder(const std::string& text);
/// "-" is standard output.
Path parse_output_file(const std::string& text);
std::string parse_timezone(const std::string& text);
double parse_pue(const std::string& text);
Price parse_price(const std::string& text);
Grams parse_mass(const std::string& text);
Seconds parse_lifetime(const std::string& text);
double parse_share(const std::string& text);

// These two never quote the text in an error, because it may contain a secret.
std::string parse_url(const std::string& text);
std::string parse_token(const std::string& text);

}  // namespace wattmark
