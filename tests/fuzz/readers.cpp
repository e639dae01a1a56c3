// A libFuzzer target for each reader, chosen by FUZZ_READER, which is the name of a file in seeds/.
// A reader may refuse its input with an Error. Anything else is a fault, and so is refusing the
// seed, since the fuzzer would then stay at the reader's door.

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>

#include "accept/limit_names.hpp"
#include "accept/typical.hpp"
#include "bench/manifest.hpp"
#include "diagnose/summarise.hpp"
#include "formats/intensity_csv.hpp"
#include "formats/metric_scanner.hpp"
#include "formats/metrics_yml.hpp"
#include "formats/nvidia_smi.hpp"
#include "formats/tool_output.hpp"
#include "grid/service.hpp"
#include "launch/slurm_variables.hpp"
#include "model/error.hpp"
#include "os/environment.hpp"
#include "results/sweeps.hpp"
#include "run/phase_tracker.hpp"
#include "sensors/node/dcmi.hpp"
#include "serve/prompts.hpp"
#include "serve/reply.hpp"
#include "store/fleet_json.hpp"
#include "store/journal_reader.hpp"
#include "store/summary_json.hpp"
#include "store/sweep_folder.hpp"
#include "text/dates.hpp"
#include "text/numbers.hpp"
#include "text/placeholders.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

using Reader = std::function<void(std::string_view)>;

/// Lays the input out as files, which form feeds separate.
Path as_files(std::string_view input, const std::vector<const char*>& names) {
  static const ScratchFolder scratch("wattmark-fuzz");
  std::vector<std::string_view> parts = split(input, '\f');
  parts.resize(names.size());
  for (size_t i = 0; i < names.size(); ++i) std::ofstream(scratch.path() / names[i]) << parts[i];
  return scratch.path();
}

void read_journal(std::string_view input) {
  const RunFolder run{as_files(
      input, {"run.json", "events.jsonl", "gpu-events.jsonl", "samples.csv", "cpu-events.jsonl",
              "cpu-samples.csv", "grid.jsonl", "node-events.jsonl", "node-samples.csv"})};
  RunAccumulator recorded(read_header(run));
  JournalReader(run).read_new(recorded);
  to_json(summarise(recorded, false));
}

void read_sweep(std::string_view input) {
  const SweepPlan plan = read_sweep_plan(as_files(input, {"sweep.json"})).value_or(SweepPlan());
  rank_sweep("none", plan, {});
  for (const std::string& script : plan.options)
    command_with_values({"sh", "-c", script}, combinations_of(plan)[0]);
}

void read_log(std::string_view input) {
  const NvidiaSmiLog log(bytes_of(input), {}, TimeZone("UTC"), 0);
  RunHeader header{.origin = Origin()};
  log.describe(header);
  RunAccumulator recorded(header);
  log.replay(recorded);
  to_json(summarise(recorded, false));
}

void read_limits(std::string_view input) {
  const Specification specification = read_specification(as_files(input, {"e.yaml"}) / "e.yaml");
  compare_hardware(specification, {});
  LimitNames().check(specification, false);
}

struct AnyService : Service {
  static void read(const std::unique_ptr<Grid>& grid, std::string_view reply) {
    SlotTable table;
    for (const Slot& slot :
         (dynamic_cast<Service&>(*grid).*&AnyService::slots_in)(read_json(reply)))
      table.add(slot);
  }
};

void read_values(std::string_view input) {
  for (const std::string_view line : split(input, '\n')) {
    parse_stamp(line), parse_size(line), parse_count(line), parse_matched_number(line);
    parse_written_number(line, DecimalMark::unknown), counts_by_node(line);
  }
  parse_duration(input.substr(0, input.find('\n')));
}

void scan_for_metric(std::string_view input) {
  MetricScanner scanner({parse_metric_pattern(input.substr(0, input.find('\n')))},
                        [](const std::string&, double) {});
  for (size_t at = 0; at < input.size(); at += 7) scanner.scan(0, input.substr(at, 7));
  scanner.scan(1, input);
  scanner.finish();
}

void read_marks(std::string_view input) {
  PhaseTracker tracker;
  for (const std::string_view line : split(input, '\n')) {
    if (const std::optional<JobMessage> message = JobMessage::decoded(line)) tracker.take(*message);
  }
}

/// However the bytes are cut, the reply must be the same.
void read_reply(std::string_view input) {
  serving::ReplyReader whole(8);
  serving::ReplyReader in_pieces(8);
  whole.add(input, Seconds(1));
  for (size_t at = 0; at < input.size() && in_pieces.add(input.substr(at, 7), Seconds(1));) at += 7;
  const serving::Reply one = whole.finish(200, "");
  const serving::Reply other = in_pieces.finish(200, "");
  if (one.failure != other.failure || one.output_tokens != other.output_tokens) std::abort();
  if (!one.failure.empty()) throw Error("{}", one.failure);
}

Reader reader_named(const std::string& name) {
  using Text = std::string_view;
  std::map<std::string, Reader> all{
      {"journal", read_journal},
      {"summary", [](Text input) { to_json(summary_from_json(input)); }},
      {"baselines", baselines_from_json},
      {"roster", [](Text input) { read_roster(as_files(input, {"cluster.json"})); }},
      {"sweep", read_sweep},
      {"nvidia-smi", read_log},
      {"manifest", [](Text input) { parse_manifest(input, "seed.yaml"); }},
      {"specification", read_limits},
      {"typical",
       [](Text input) { TypicalTable(as_files(input, {"typical.yaml"}) / "typical.yaml"); }},
      {"metrics-yml", read_metrics_yml},
      {"metric", scan_for_metric},
      {"marks", read_marks},
      {"grid-csv", [](Text input) { read_intensity_csv(input, "seed.csv", "", "Europe/London"); }},
      {"grid-gb", [](Text input) { AnyService::read(open_gb("London", {}), input); }},
      {"grid-maps", [](Text input) { AnyService::read(open_electricity_maps("DE", {}), input); }},
      {"reply", read_reply},
      {"prompts", [](Text input) { serving::read_prompts(bytes_of(input), true); }},
      {"dcmi", dcmi_power_in},
      {"values", read_values}};
  for (const ToolReader& tool : tool_readers()) {
    std::string key = lower_case(tool.name);
    std::replace(key.begin(), key.end(), ' ', '-');
    all[key] = [&tool](Text input) { read_tool_output(plain_text(input), tool.name); };
  }
  for (const auto& [key, reader] : all) reader(read_file("tests/fuzz/seeds/" + key, 1 << 16));
  return all.at(name);
}

}  // namespace
}  // namespace wattmark

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  using namespace wattmark;
  static const Reader reader = reader_named(environment_variable("FUZZ_READER").value_or(""));
  try {
    reader({bytes, size});
  } catch (const Error&) {
    // A refusal.
  }
  return 0;
}
