#include "store/baselines.hpp"

#include <sys/file.h>

#include "model/error.hpp"
#include "store/summary_json.hpp"
#include "text/lines.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr const char* kFileName = "wattmark-baselines.json";
constexpr size_t kLargestFile = size_t{256} << 20;

}  // namespace

Path find_baselines_file() {
  std::error_code ignored;
  if (is_present(kFileName)) return kFileName;
  std::optional<Path> found;
  for (Path folder = std::filesystem::current_path(ignored); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (!found && is_present(folder / kFileName)) found = folder / kFileName;
    if (is_present(folder / ".git")) return found.value_or(kFileName);
  }
  return kFileName;
}

Named<Baseline> read_baselines(const Path& file) {
  if (!is_present(file)) return {};
  const std::string bytes = read_file(file, kLargestFile);
  try {
    const std::string text = decode_text(bytes, kLargestFile);
    if (contains(text, "\n<<<<<<< ")) throw Error("it has a merge conflict");
    return baselines_from_json(text);
  } catch (const Error& error) {
    throw Error("cannot read {}: {}", file.string(), error.what());
  }
}

void change_baselines(const Path& file, const std::function<void(Named<Baseline>&)>& change) {
  std::error_code ignored;
  const Path target = std::filesystem::weakly_canonical(std::filesystem::absolute(file), ignored);
  // The file itself is replaced, so the lock is on its folder.
  const Descriptor folder = open_to_read(target.parent_path());
  flock(folder.get(), LOCK_EX);
  Named<Baseline> all = read_baselines(file);
  change(all);
  std::sort(all.begin(), all.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  replace_file(target.empty() ? file : target, to_json(all));
}

const Baseline& baseline_named(const Named<Baseline>& all, const std::string& name,
                               const Path& file) {
  if (const Baseline* found = find(all, name)) return *found;
  const auto names = transformed(all, [](const auto& each) { return each.first; });
  const std::string hint = suggestion(name, names);
  throw Error("there is no baseline '{}' in {}.{}", name, file.string(),
              hint.empty() ? " Make one with wattmark baseline save NAME PATH" : hint);
}

Summary for_baseline(Summary run) {
  run.command = {};
  run.path = run.build = run.host.boot_id = "";
  run.boot_start = Seconds(0);
  run.results.absent = {};
  run.phases = {};
  run.carbon_slots = {};
  run.earlier_carbon = {};
  run.notes = {};
  for (GpuSummary& gpu : run.gpus) {
    gpu.results = {};
    gpu.other_processes = {};
  }
  return run;
}

}  // namespace wattmark
