#include "store/sweep_folder.hpp"

#include "store/json_io.hpp"
#include "store/run_folder.hpp"

namespace wattmark {
namespace json {

void fields(auto& io, SweepPlan& x) {
  int format = kFormat;
  io("format", format);
  io("id", x.id);
  io("parameters", x.parameters);
  io("repeat", x.repeat);
  io("warmup", x.warmup);
  io("seed", x.seed);
  io("within", x.within);
  io("speed_metric", x.speed_metric, kSparse);
  io("is_command", x.is_command);
  io("operands", x.operands);
  io("options", x.options);
  io("directory", x.directory);
  io("warnings", x.warnings);
}

}  // namespace json

std::optional<SweepPlan> read_sweep_plan(const Path& set) {
  const Path file = set / "sweep.json";
  if (!is_present(file)) return std::nullopt;
  try {
    auto plan = json::from_text<SweepPlan>(read_file(file, size_t{16} << 20));
    json::expect(!plan.parameters.empty() && !combinations_of(plan).empty() && plan.repeat > 0 &&
                 plan.warmup >= 0 && plan.within >= 0);
    return plan;
  } catch (const Error& error) {
    throw Error("cannot read {}: {}", file.string(), error.what());
  }
}

void write_sweep_plan(const Path& set, const SweepPlan& plan) {
  replace_file(set / "sweep.json", json::to_text(plan, 2));
}

Path folder_of_setting(const Path& set, size_t position, const Combination& combination,
                       bool is_warmup) {
  return (is_warmup ? set / "warmup" : set) /
         strf("{:02}-{}", position + 1, folder_name_for(label_of(combination)));
}

}  // namespace wattmark
