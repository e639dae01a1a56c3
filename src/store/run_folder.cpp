#include "store/run_folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <ctime>
#include <set>

#include "model/error.hpp"
#include "model/secrets.hpp"
#include "store/journal_json.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr size_t kMostRuns = 200000;
constexpr std::string_view kEventsSuffix = "-events.jsonl";

std::string local_time_stamp() {
  const time_t now = time(nullptr);
  tm parts{};
  std::array<char, 32> text{};
  return {text.data(),
          strftime(text.data(), text.size(), "%Y%m%d-%H%M%S", localtime_r(&now, &parts))};
}

[[noreturn]] void throw_not_empty(const Path& folder) {
  throw FolderNotEmpty("{} is not empty, and wattmark never overwrites results. Name a new folder",
                       folder.string());
}

void collect_runs(const Path& folder, std::set<std::pair<dev_t, ino_t>>& seen,
                  std::vector<RunFolder>& runs) {
  // Links are followed, since people gather sets with them, but each folder counts once.
  struct stat status {};
  if (stat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) return;
  if (!seen.emplace(status.st_dev, status.st_ino).second) return;
  if (is_run(folder)) {
    if (runs.size() == kMostRuns)
      throw Error("a set may hold {} runs at most. Name a part of it", kMostRuns);
    runs.push_back({folder});
    return;
  }
  for (const std::string& name : names_in(folder)) {
    if (name != kLauncherFolder && name != kIncomingFolder) collect_runs(folder / name, seen, runs);
  }
}

}  // namespace

Path RunFolder::events_of(std::string_view sampler) const {
  return path / strf("{}{}", sampler, kEventsSuffix);
}

Path RunFolder::samples_of(std::string_view sampler) const {
  return path / (sampler == kGpuSampler ? "samples.csv" : strf("{}-samples.csv", sampler));
}

std::vector<std::string> RunFolder::samplers() const {
  std::vector<std::string> all{std::string(kGpuSampler), std::string(kCpuSampler)};
  for (std::string name : names_in(path)) {
    if (!name.ends_with(kEventsSuffix) || name.starts_with('.')) continue;
    name.resize(name.size() - kEventsSuffix.size());
    if (!is_in(name, all)) all.push_back(name);
  }
  return all;
}

std::vector<Path> RunFolder::grid_files() const {
  std::vector<Path> files{grid()};
  while (is_present(fill(files.size()))) files.push_back(fill(files.size()));
  return files;
}

NewFolder::NewFolder(const Destination& destination, std::string_view name)
    : path_(destination.exact) {
  if (path_.empty()) {
    const std::string base = strf("{}-{}", local_time_stamp(), folder_name_for(name));
    path_ = destination.results / base;
    for (int attempt = 2; !create(path_); ++attempt)
      path_ = destination.results / strf("{}-{}", base, attempt);
  } else if (!create(path_)) {
    if (!is_folder(path_)) throw Error("{} is not a folder", path_.string());
    std::error_code failure;
    if (!std::filesystem::is_empty(path_, failure)) throw_not_empty(path_);
  }
}

NewFolder::~NewFolder() {
  if (is_kept_) return;
  std::error_code ignored;
  if (owns_contents_) {
    for (const std::string& name : names_in(path_))
      std::filesystem::remove_all(path_ / name, ignored);
  }
  for (auto folder = created_.rbegin(); folder != created_.rend(); ++folder) {
    std::filesystem::remove(*folder, ignored);
  }
}

bool NewFolder::create(const Path& folder) {
  int failure = mkdir(folder.c_str(), 0777) == 0 ? 0 : errno;
  if (failure == ENOENT && folder.has_parent_path() && folder.parent_path() != folder) {
    create(folder.parent_path());
    failure = mkdir(folder.c_str(), 0777) == 0 ? 0 : errno;
  }
  if (failure == 0) created_.push_back(folder);
  if (failure == 0 || failure == EEXIST) return failure == 0;
  throw Error("cannot make the folder {}: {}. Choose another place with --out", folder.string(),
              describe_errno(failure));
}

RunFolder NewFolder::start_run(const RunHeader& header) {
  RunFolder run{path_};
  // If two processes found the same folder empty, only one can create this file.
  const Descriptor claim(open(run.events().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!claim && errno == EEXIST) throw_not_empty(path_);
  if (!claim) throw Error("cannot write in {}: {}", path_.string(), describe_errno(errno));
  owns_contents_ = true;
  RunHeader stored = header;
  stored.plan = masked(stored.plan);
  replace_file(run.header(), to_json(stored));
  return run;
}

std::string folder_name_for(std::string_view name) {
  std::string safe;
  for (const char c : name) {
    if (safe.size() == 48) break;
    if (is_letter(c) || is_digit(c) || c == '_' || (c == '.' && !safe.empty())) {
      safe += c;
    } else if (!safe.empty() && safe.back() != '-') {
      safe += '-';
    }
  }
  if (safe.ends_with('-')) safe.pop_back();
  return safe.empty() ? "run" : safe;
}

bool is_run(const Path& folder) {
  return is_present(RunFolder{folder}.header());
}

void set_aside(const Path& run) {
  Path aside = run.string() + ".earlier";
  while (is_present(aside)) aside += "+";
  rename(RunFolder{run}.header().c_str(), (run / "earlier-run.json").c_str());
  if (rename(run.c_str(), aside.c_str()) != 0)
    throw Error("cannot move {} aside: {}", run.string(), describe_errno(errno));
}

std::vector<RunFolder> find_runs(const Path& folder) {
  std::set<std::pair<dev_t, ino_t>> seen;
  std::vector<RunFolder> runs;
  collect_runs(folder, seen, runs);
  return runs;
}

RunHeader read_header(const RunFolder& run) {
  const std::string text = read_file(run.header(), size_t{16} << 20);
  try {
    return header_from_json(text);
  } catch (const Error& error) {
    throw Error("cannot read {}: {}", run.header().string(), error.what());
  }
}

}  // namespace wattmark
