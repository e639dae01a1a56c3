// The metrics.yml that iris-gpubench leaves.

#include "formats/pattern.hpp"
#include "formats/record.hpp"
#include "formats/tool_output.hpp"
#include "formats/yaml_mapping.hpp"
#include "model/error.hpp"
#include "text/dates.hpp"
#include "text/numbers.hpp"

namespace wattmark {
namespace {

ToolOutput read_iris_gpubench(std::string_view text) {
  // The file is flat, so anything else is a prompt or a note that was saved with it.
  std::string mapping;
  for (const Match& line : Pattern(R"(^[a-z_]+:(?: .*)?$)").all(text))
    mapping += line.text(0) + '\n';
  Record file;
  for (const YamlEntry& entry : read_yaml_mapping(mapping, "metrics.yml")) {
    if (file[entry.key]) throw Error("{} is given twice", entry.key);
    if (entry.values.size() == 1) file.children.push_back({entry.key, entry.values[0]});
  }
  if (!file["total_energy"].number())
    throw Error("it has no total_energy. It may be cut short, or of a machine with no GPU");
  ToolResult result{.name = file.either("benchmark", "image_name").text};
  if (result.name.empty()) result.name = "iris-gpubench";
  if (const std::optional<Stamp> start = parse_stamp(file["start_datetime"].text))
    result.local_start = start->wall_clock;
  result.add_headline("score", "s", Better::lower, file.either("score", "time").number());
  result.add_headline(metric::kWallTime, file["elapsed_time"].number());
  result.add_headline(metric::kGpuEnergy, file["total_energy"].number(), kKilowattHour.value);
  result.add(metric::kEnergy, file["total_energy"].number(), kKilowattHour.value);
  result.add(metric::kCarbon, file["total_carbon"].number());
  result.add(metric::kCarbonIntensity, file["av_carbon_forecast"].number());
  // Its averages are per GPU and leave out idle samples, so they are named unlike ours.
  result.add("active_power_mean", "W", Better::neither, file["av_power"].number());
  result.add("active_utilization_mean", "%", Better::neither, file["av_util"].number());
  result.add("active_temperature_mean", "C", Better::neither, file["av_temp"].number());
  result.add("active_memory_mean", "B", Better::neither, file["av_mem"].number(), kMebibyte);
  result.add("active_clock_mean", "Hz", Better::neither, file["av_clk_speed"].number(), 1e6);
  const int count = std::min(parse_count(file["device_count"].text).value_or(1), 64);
  for (int i = 0; i < count && file["name"]; ++i)
    result.gpus.push_back({.index = i, .name = file["name"].text, .vendor = "NVIDIA"});
  result.warn(code::kSampledEnergy,
              "iris-gpubench sampled power every few seconds and left out the CPU, so "
              "its energy can be well under what wattmark measures.");
  return {.results = {result}};
}

}  // namespace

const ToolReader kIrisGpubenchReader{
    "iris-gpubench", R"(^(total_energy|av_carbon_forecast|av_util):\s)", read_iris_gpubench};

}  // namespace wattmark
