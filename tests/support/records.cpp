#include "support/records.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "model/strf.hpp"

namespace wattmark::test {
namespace {

std::vector<std::string> cells_in(const std::string& row) {
  std::vector<std::string> cells;
  std::istringstream stream(row + ',');
  for (std::string cell; std::getline(stream, cell, ',');) cells.push_back(cell);
  return cells;
}

}  // namespace

RawJournal::RawJournal(Path folder)
    : folder_(std::move(folder)),
      boot_anchor_(Result(read_file(folder_ / "run.json", 1 << 20)).number("/boot_anchor")) {}

std::vector<double> RawJournal::event_times(const std::string& event) const {
  std::vector<double> times;
  std::ifstream file(folder_ / "events.jsonl");
  for (std::string line; std::getline(file, line);) {
    const Result entry(line);
    if (entry.text("/event") == event) times.push_back(entry.number("/time"));
  }
  return times;
}

std::vector<Sample> RawJournal::samples(const char* file, const std::string& column,
                                        int device) const {
  std::ifstream rows(folder_ / file);
  std::string row;
  std::getline(rows, row);
  const std::vector<std::string> names = cells_in(row);
  const size_t position = std::find(names.begin(), names.end(), column) - names.begin();
  std::vector<Sample> found;
  while (std::getline(rows, row)) {
    const std::vector<std::string> cells = cells_in(row);
    if (std::stoi(cells.at(1)) == device && !cells.at(position).empty())
      found.push_back({std::stod(cells[0]), std::stod(cells[position])});
  }
  return found;
}

std::vector<Sample> RawJournal::gpu_samples(const std::string& column, int gpu) const {
  return samples("samples.csv", column, gpu);
}

std::vector<Sample> RawJournal::host_samples(const std::string& column) const {
  return samples("cpu-samples.csv", column, -1);
}

double RawJournal::time_covered(const std::vector<Sample>& samples, double gap) const {
  const double first = start();
  const double last = end();
  double seconds = 0;
  for (size_t i = 1; i < samples.size(); ++i) {
    const double from = samples[i - 1].time;
    const double to = samples[i].time;
    if (to - from < gap) seconds += std::clamp(to, first, last) - std::clamp(from, first, last);
  }
  return seconds;
}

double RawJournal::time_unpolled() const {
  double polls = 0;
  for (const Sample& row : gpu_samples("power_polls")) polls += row.value;
  return std::max(end() - start() - polls * kPollPeriod, 0.0);
}

double RawJournal::stamp(const Path& file) const {
  double time = 0;
  if (!std::ifstream(file).read(reinterpret_cast<char*>(&time), sizeof time))
    throw std::runtime_error("the job did not write " + file.string());
  return from_boot_clock(time);
}

double RawJournal::longest_stamp_delay(const std::vector<NvmlCall>& calls,
                                       const std::string& function) const {
  double longest = 0;
  for (const Sample& row : gpu_samples("temperature_c")) {
    const auto latest = std::find_if(calls.rbegin(), calls.rend(), [&](const NvmlCall& call) {
      return call.function == function && from_boot_clock(call.time) < row.time;
    });
    if (latest == calls.rend()) throw std::runtime_error(function + " was not called");
    longest = std::max(longest, row.time - from_boot_clock(latest->time));
  }
  return longest;
}

std::vector<NvmlCall> read_nvml_calls(const Path& file) {
  std::vector<NvmlCall> calls;
  std::ifstream log(file);
  NvmlCall call{};
  for (int card = 0; log >> call.time >> call.function >> card;) calls.push_back(call);
  return calls;
}

double longest_step(const std::vector<Sample>& samples) {
  double longest = 0;
  for (size_t i = 1; i < samples.size(); ++i)
    longest = std::max(longest, samples[i].time - samples[i - 1].time);
  return longest;
}

std::string phase_named(const Result& run, const std::string& name) {
  for (size_t i = 0; i < run.size("/phases"); ++i) {
    if (run.text(strf("/phases/{}/name", i)) == name) return strf("/phases/{}", i);
  }
  throw std::runtime_error("there is no phase " + name);
}

double gpu_uncertainty(const Result& run, const std::string& part) {
  // The journal's times and the counter's values are rounded.
  constexpr double kRounding = 0.01;
  return run.number(part + "/metrics/gpu_energy/uncertainty") + kRounding;
}

void expect_steady_power(const Result& result, double watts, const std::string& part) {
  EXPECT_NEAR(result.number(part + "/metrics/gpu_energy/value"),
              watts * result.number(part + "/metrics/wall_time/value"),
              gpu_uncertainty(result, part));
  EXPECT_FALSE(result.has(part + "/metrics/gpu_energy/partial"));
}

}  // namespace wattmark::test
