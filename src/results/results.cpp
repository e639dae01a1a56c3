#include "results/results.hpp"

#include <atomic>
#include <future>
#include <variant>

#include "analysis/brief.hpp"
#include "analysis/set_totals.hpp"
#include "diagnose/summarise.hpp"
#include "model/error.hpp"
#include "os/build_id.hpp"
#include "os/log.hpp"
#include "results/liveness.hpp"
#include "store/journal_reader.hpp"
#include "store/summary_json.hpp"

namespace wattmark {
namespace {

constexpr Log kLog("results");

std::optional<Summary> stored_summary(const RunFolder& run, const Path& cache) {
  std::error_code failure;
  const auto stored = std::filesystem::last_write_time(cache, failure);
  if (failure) return std::nullopt;
  for (const Path& file : {run.header(), run.events(), run.samples_of(kGpuSampler),
                           run.samples_of(kCpuSampler), run.grid_files().back(), run.summary()}) {
    if (std::filesystem::last_write_time(file, failure) > stored) return std::nullopt;
  }
  try {
    Summary summary = summary_from_json(read_file(cache, size_t{256} << 20));
    summary.path = run.path.string();
    // Another build may draw other conclusions from the same journal.
    if (!summary.build.empty() && summary.build == build_id()) return summary;
  } catch (const Error& error) {
    kLog(LogLevel::debug, "not using {}: {}", cache.string(), error.what());
  }
  return std::nullopt;
}

Summary summary_by_this_build(const RunAccumulator& recorded, bool is_alive) {
  Summary summary = summarise(recorded, is_alive);
  summary.build = build_id();
  return summary;
}

void keep_whole_run_figures(Summary& run) {
  run.phases = std::vector<PhaseSummary>();
  for (GpuSummary& gpu : run.gpus) {
    std::erase_if(gpu.results.metrics, [&](const auto& each) {
      return each.first != metric::kGpuEnergy.name && each.first != metric::kGpuPowerLimit.name &&
             !is_in(each.first, run.headline);
    });
    gpu.results.metrics.shrink_to_fit();
    gpu.results.absent = Named<std::string>();
  }
}

Summary current_summary(const RunFolder& run, Detail detail, const std::vector<std::string>& also) {
  std::optional<Summary> summary;
  if (detail == Detail::totals && std::ranges::all_of(also, is_in_brief)) {
    summary = stored_summary(run, run.brief());
    if (summary) return std::move(*summary);
  }
  summary = stored_summary(run, run.summary());
  if (!summary) summary = load_run(run);
  if (detail == Detail::whole_run) keep_whole_run_figures(*summary);
  return detail == Detail::totals ? brief_of(*summary, also) : std::move(*summary);
}

}  // namespace

Summary conclude_run(const RunFolder& run, const RunHeader& header,
                     std::string_view unwritten_events) {
  RunAccumulator recorded(header);
  const auto report = [&](const Error& error) {
    recorded.add_event(
        {Seconds(0),
         Diagnostic{code::kJournalFailed, strf("The record is incomplete: {}.", error.what())}});
  };
  try {
    JournalReader(run).read_new(recorded, unwritten_events);
  } catch (const Error& error) {
    report(error);
  }
  Summary summary = summary_by_this_build(recorded, false);
  try {
    replace_file_in_pieces(run.summary(), [&](const TextSink& sink) { write_json(summary, sink); });
    // Each GPU adds some 5 kB to a summary, which would make listing many runs slow.
    if (!summary.gpus.empty()) replace_file(run.brief(), to_json(brief_of(summary)));
  } catch (const Error& error) {
    // The summary can be made again from the journal, if that is still there.
    kLog(LogLevel::info, "{}", error.what());
    if (!is_run(run.path)) {
      report(error);
      summary = summary_by_this_build(recorded, false);
    }
  }
  summary.path = run.path.string();
  return summary;
}

Summary load_run(const RunFolder& run) {
  RunAccumulator recorded(read_header(run));
  JournalReader reader(run);
  reader.read_new(recorded);
  const bool alive = is_alive(recorded);
  // It may have ended since it was read.
  if (!alive && !recorded.ending) reader.read_new(recorded);
  Summary summary = summary_by_this_build(recorded, alive);
  summary.path = run.path.string();
  return summary;
}

SetSummary gather(std::vector<Summary> runs, const Diagnostics& unreadable) {
  SetSummary set = summarise_set(std::move(runs), [](const Summary& summary, JournalSink& sink) {
    const RunFolder run{summary.path};
    JournalReader(run).read_new(sink);
    return read_header(run).plan.interval;
  });
  for (auto& [name, total] : set.totals.metrics)
    total.partial = total.partial || !unreadable.empty();
  set.warnings.insert(set.warnings.begin(), unreadable.begin(), unreadable.end());
  return set;
}

void for_each_run(const Path& folder, Diagnostics& unreadable,
                  const std::function<void(Summary)>& take, Detail detail,
                  const std::vector<std::string>& also) {
  const std::vector<RunFolder> runs = find_runs(folder);
  // Threads share the reading, a batch at a time so that memory stays bounded.
  constexpr size_t kBatch = 128;
  const size_t extra_threads =
      runs.size() < 16 ? 0 : std::min(std::thread::hardware_concurrency() - 1, 7U);
  for (size_t first = 0; first < runs.size(); first += kBatch) {
    std::vector<std::variant<Summary, std::string>> batch(std::min(kBatch, runs.size() - first));
    std::atomic<size_t> next = 0;
    const auto work = [&] {
      for (size_t i = next++; i < batch.size(); i = next++) {
        try {
          batch[i] = current_summary(runs[first + i], detail, also);
        } catch (const std::exception& error) {
          batch[i] = error.what();
        }
      }
    };
    std::vector<std::future<void>> others(extra_threads);
    for (std::future<void>& other : others) other = std::async(work);
    work();
    for (std::future<void>& other : others) other.get();
    for (auto& each : batch) {
      if (const std::string* failure = std::get_if<std::string>(&each)) {
        unreadable.push_back({code::kRunUnreadable, strf("A run is left out: {}.", *failure)});
      } else {
        take(std::get<Summary>(std::move(each)));
      }
    }
  }
}

std::vector<Summary> load_runs(const Path& folder, Diagnostics& unreadable, Detail detail) {
  std::vector<Summary> runs;
  for_each_run(
      folder, unreadable, [&](Summary run) { runs.push_back(std::move(run)); }, detail);
  std::ranges::stable_sort(runs, {}, &Summary::unix_start);
  return runs;
}

RunFolder newest_run(const Path& path) {
  if (is_run(path)) return {path};
  const SetSummary set = load_set(path, Detail::totals);
  if (set.runs.empty()) throw Error("{} is not a run and holds no runs", path.string());
  for (auto run = set.runs.rbegin(); run != set.runs.rend(); ++run) {
    if (run->status == Status::running) return {run->path};
  }
  return {set.runs.back().path};
}

SetSummary load_set(const Path& folder, Detail detail) {
  Diagnostics unreadable;
  std::vector<Summary> runs = load_runs(folder, unreadable, detail);
  return gather(std::move(runs), unreadable);
}

}  // namespace wattmark
