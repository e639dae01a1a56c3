#include "results/foreign_file.hpp"

#include <memory>

#include "diagnose/summarise.hpp"
#include "formats/nvidia_smi.hpp"
#include "formats/tool_output.hpp"
#include "model/error.hpp"
#include "results/carbon_fill.hpp"
#include "results/results.hpp"
#include "store/journal_writer.hpp"

namespace wattmark {
namespace {

constexpr size_t kLargestToolOutput = size_t{64} << 20;

ForeignRun run_from(const ToolResult& result, RunHeader header, const ImportOptions& options) {
  if (options.name.empty()) header.plan.name = result.name;
  header.plan.benchmark = result.benchmark;
  const auto reports = [&](const MetricKind& kind) {
    return std::ranges::any_of(result.metrics,
                               [&](const Reported& metric) { return metric.name == kind.name; });
  };
  if (!reports(metric::kEnergy) || options.carbon.is_default ||
      (reports(metric::kCarbon) && !options.replaces_carbon)) {
    header.plan.carbon = {
        .place = result.carbon.place, .intensity = GramsPerKwh(0), .pue = result.carbon.pue};
  }
  header.host.cpu_model = result.host.cpu_model;
  if (header.host.name.empty()) header.host.name = result.host.name;
  header.unix_anchor = result.unix_start.value_or(Seconds(0));
  if (result.local_start) {
    TimeZone zone(options.timezone);
    header.unix_anchor = zone.to_unix(*result.local_start, std::nullopt);
    header.origin->timezone = zone.name();
  }
  header.origin->kind = result.described.tool.name;
  header.origin->has_samples = false;
  header.origin->id = result.id;
  return {std::move(header), [result](JournalSink& sink) {
            const Status status = result.failure.empty() ? Status::ok : Status::failed;
            const auto add = [&](const auto& what) { sink.add_event({Seconds(0), what}); };
            add(GpusFound{result.gpus});
            add(TrialStarted{});
            add(TrialEnded{result.is_partial ? Status::ok : status});
            add(result.described);
            for (const Reported& metric : result.metrics) add(metric);
            if (status == Status::failed && !result.is_partial)
              add(benchmark_failed(result.failure));
            for (const Diagnostic& diagnostic : result.diagnostics) add(diagnostic);
            add(RunEnded{status});
          }};
}

std::vector<ForeignRun> read_runs(const std::shared_ptr<Descriptor>& file, const Path& path,
                                  RunHeader header, const ImportOptions& options) {
  // A log that is still being written must look the same each time it is read.
  const size_t length = seek_to_end(*file);
  if (length == 0) throw Error("the file is empty");
  std::vector<ForeignRun> runs;
  const auto first_text = [&](size_t size) {
    return plain_text(read_range(*file, path, 0, std::min(size, length)));
  };
  const auto read_as_report = [&](size_t size) {
    if (!is_tool_output(first_text(size))) return false;
    if (length > kLargestToolOutput) throw Error("a tool's output may be 64 MiB at most");
    for (const ToolResult& result : read_tool_output(first_text(length))) {
      runs.push_back(run_from(result, header, options));
    }
    return true;
  };
  // A log of samples can be far larger than any report, and is never held in memory.
  if (read_as_report(size_t{256} << 10)) return runs;
  const ByteSource source = [file, path, length](char* into, size_t size, size_t offset) {
    return offset < length ? read_at(*file, path, into, std::min(size, length - offset), offset)
                           : 0;
  };
  try {
    const auto log = std::make_shared<NvidiaSmiLog>(source, options.columns,
                                                    TimeZone(options.timezone), options.gpu_count);
    log->describe(header);
    runs.push_back({header, [log](JournalSink& sink) { log->replay(sink); }});
  } catch (const Error&) {
    if (!read_as_report(kLargestToolOutput)) throw;
  }
  return runs;
}

void add_slots(ForeignRun& run, Grids& grids) {
  const std::optional<Period> period = period_to_charge(run.summary());
  GridRead read = period ? grids.read(run.header.plan.carbon, *period)
                         : GridRead{.failure = "the file does not say when it ran"};
  run.replay = [read = std::move(read), rest = std::move(run.replay)](JournalSink& sink) {
    sink.add_event({Seconds(0), read});
    rest(sink);
  };
}

}  // namespace

std::vector<ForeignRun> read_foreign_file(const Path& path, const ImportOptions& options) {
  const auto file = std::make_shared<Descriptor>(open_seekable(path));
  const auto with_path_in_errors = [path](const auto& read) {
    try {
      return read();
    } catch (const Error& error) {
      throw Error("{}: {}", path.string(), error.what());
    }
  };
  const RunHeader header{
      .version = std::string(program_version()),
      .plan = {.name = options.name.empty() ? path.stem().string() : options.name,
               .carbon = options.carbon,
               .costing = options.costing},
      .host = {.name = options.host},
      .origin = Origin{.file = path.filename().string()},
      .provenance = {.tags = options.tags}};
  std::vector<ForeignRun> runs =
      with_path_in_errors([&] { return read_runs(file, path, header, options); });
  for (ForeignRun& run : runs) {
    run.replay = [with_path_in_errors, replay = std::move(run.replay)](JournalSink& sink) {
      with_path_in_errors([&] { replay(sink); });
    };
    if (run.header.plan.carbon.varies) add_slots(run, *options.grids);
  }
  return runs;
}

Summary ForeignRun::summary() const {
  RunAccumulator recorded(header);
  replay(recorded);
  return summarise(recorded, false);
}

Summary ForeignRun::store_in(NewFolder& folder) const {
  const RunFolder run = folder.start_run(header);
  JournalWriter writer(run);
  replay(writer);
  writer.finish();
  return conclude_run(run, header);
}

}  // namespace wattmark
