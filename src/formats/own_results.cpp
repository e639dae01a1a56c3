// The JSON of wattmark-gpu and wattmark-serve, which gpu/benchmarks/outcome.cpp and
// serve/figures.cpp write.

#include "formats/own_results.hpp"

#include "formats/embedded_json.hpp"
#include "formats/tool_output.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

void add_metrics(const Record& list, const std::string& gpu, ToolResult& result) {
  for (const Record& metric : list.children) {
    Better better = Better::neither;
    if (metric["better"].text == "higher") better = Better::higher;
    if (metric["better"].text == "lower") better = Better::lower;
    result.metrics.push_back({.name = metric["name"].text,
                              .unit = metric["unit"].text,
                              .better = better,
                              .value = metric["value"].number(),
                              .reason = metric["reason"].text,
                              .gpu = gpu,
                              .survives_failure = metric["diagnostic"].text == "true"});
  }
}

/// A MIG slice's figures go under its card's id, unless the result has several slices of that card.
std::string owner_of_figures(const Record& device, const GpuFacts& gpu, const Record& devices) {
  const auto sharers = std::ranges::count_if(
      devices.children, [&](const Record& each) { return each["uuid"].text == gpu.uuid; });
  if (sharers > 1 && !device["slice"].text.empty()) return device["slice"].text;
  if (!gpu.uuid.empty()) return gpu.uuid;
  return gpu.pci_address.empty() ? "device" + std::to_string(gpu.index) : gpu.pci_address;
}

/// `program` is the key that holds its version.
ToolOutput read_own_results(std::string_view text, const std::string& program) {
  ToolOutput output;
  for (const auto& [file, json, damage] : find_json(text, '"' + program + '"')) {
    if (!damage.empty()) {
      output.left_out.push_back(damage);
      continue;
    }
    ToolResult& result =
        output.add({.benchmark = file["benchmark"].text, .failure = file["failure"].text});
    result.described.tool.version = file[program].text;
    for (const Record& parameter : file["parameters"].children)
      result.set(parameter.key, parameter.text);
    for (const Record& name : file["headline"].children)
      result.described.headline.push_back(name.text);
    for (const Record& note : file["notes"].children)
      result.diagnostics.push_back({kind_of_code(note.key), note.text});
    for (const Record& warning : file["warnings"].children) {
      result.warn(kind_of_code(warning["code"].text), warning["fact"].text, warning["remedy"].text);
      if (warning["subject"]) result.diagnostics.back().subjects = {warning["subject"].text};
    }
    add_metrics(file["metrics"], "", result);
    for (const Record& device : file["devices"].children) {
      if (device["kind"].text != "gpu") continue;
      const GpuFacts& gpu =
          result.gpus.emplace_back(GpuFacts{.index = static_cast<int>(result.gpus.size()),
                                            .uuid = device["uuid"].text,
                                            .name = device["name"].text,
                                            .pci_address = device["pci_address"].text});
      add_metrics(device["metrics"], owner_of_figures(device, gpu, file["devices"]), result);
    }
  }
  return output;
}

}  // namespace

std::string wattmark_gpu_error(std::string_view errors) {
  constexpr std::string_view kLabel = "error: ";
  const std::string_view line = trim(errors).substr(trim(errors).rfind('\n') + 1);
  return std::string(line.substr(line.starts_with(kLabel) ? kLabel.size() : 0));
}

const ToolReader kWattmarkGpuReader{
    "wattmark-gpu", R"("wattmark_gpu"\s*:)",
    [](std::string_view text) { return read_own_results(text, "wattmark_gpu"); }};
const ToolReader kWattmarkServeReader{
    "wattmark-serve", R"("wattmark_serve"\s*:)",
    [](std::string_view text) { return read_own_results(text, "wattmark_serve"); }};

}  // namespace wattmark
