// Where a run's files are, and how folders are made and found. Nothing here takes a lock, and
// nothing replaces an earlier result.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/error.hpp"
#include "model/run.hpp"
#include "os/files.hpp"

namespace wattmark {

struct RunFolder {
  Path path;

  Path header() const { return path / "run.json"; }
  Path events() const { return path / "events.jsonl"; }
  Path events_of(std::string_view sampler) const;
  Path samples_of(std::string_view sampler) const;
  /// The GPU and CPU samplers, and then any others that have written to this run.
  std::vector<std::string> samplers() const;
  Path grid() const { return path / "grid.jsonl"; }
  /// The file that one `carbon fill` added. They are numbered from 1.
  Path fill(size_t number) const {
    return path / ("grid-fill-" + std::to_string(number) + ".jsonl");
  }
  /// The grid file, and then every fill's file in order.
  std::vector<Path> grid_files() const;
  Path output() const { return path / "stdout.log"; }
  Path errors() const { return path / "stderr.log"; }
  Path log() const { return path / "wattmark.log"; }
  Path service_log() const { return path / "service.log"; }
  Path files() const { return path / "files"; }
  Path summary() const { return path / "summary.json"; }
  Path brief() const { return path / "brief.json"; }
  Path reserve() const { return path / "reserve.tmp"; }
  /// While it runs: the address for its marks, which only its owner may read.
  Path mark_address() const { return path / "marks.tmp"; }
};

/// Two folders of a cluster's set that hold none of its runs. No node can have these names.
inline constexpr std::string_view kLauncherFolder = "@launcher";
inline constexpr std::string_view kIncomingFolder = "@incoming";

/// Where new results go.
struct Destination {
  Path exact;  ///< From `--out`; empty for a new folder under `results`.
  Path results;
};

struct FolderNotEmpty : Error {
  using Error::Error;
};

/// Reserves a new or empty folder for one wattmark process. Unless `keep` is called, the destructor
/// undoes its changes, so a run that never began leaves nothing.
class NewFolder {
 public:
  /// Throws if the folder cannot be made or is not empty.
  NewFolder(const Destination& destination, std::string_view name);
  NewFolder(const NewFolder&) = delete;
  NewFolder& operator=(const NewFolder&) = delete;
  ~NewFolder();

  const Path& path() const { return path_; }

  /// Makes this folder a run.
  RunFolder start_run(const RunHeader& header);
  void keep() { is_kept_ = true; }
  bool is_kept() const { return is_kept_; }

 private:
  /// With its parents. False if it exists already.
  bool create(const Path& folder);

  Path path_;
  std::vector<Path> created_;
  bool is_kept_ = false;
  bool owns_contents_ = false;
};

/// Letters, digits, '.', '_' and '-' only, and not too long for a folder's name.
std::string folder_name_for(std::string_view name);

bool is_run(const Path& folder);

/// Renames a run to NAME.earlier, where it no longer counts as one. Throws if it cannot.
void set_aside(const Path& run);

/// The runs in a folder, at any depth, in order of their paths.
std::vector<RunFolder> find_runs(const Path& folder);

/// Throws, naming the file.
RunHeader read_header(const RunFolder& run);

}  // namespace wattmark
