// Another tool's output, as runs.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "grid/grid.hpp"
#include "model/journal_sink.hpp"
#include "model/summary.hpp"
#include "store/run_folder.hpp"

namespace wattmark {

struct ImportOptions {
  std::string name;  ///< If empty, the job's name or else the file's is used.
  std::string host;
  Named<std::string> tags;
  std::vector<std::string> columns;
  size_t gpu_count = 0;
  std::string timezone;
  CarbonSource carbon;
  bool replaces_carbon = false;  ///< Even where a file has a figure of its own.
  Costing costing;
  std::shared_ptr<Grids> grids;  ///< Needed if the source varies.
};

struct ForeignRun {
  RunHeader header;
  std::function<void(JournalSink&)> replay;

  /// Writes nothing.
  Summary summary() const;
  Summary store_in(NewFolder& folder) const;
};

/// At least one run. Throws, naming the file, if it is damaged or ambiguous. `replay` may too.
std::vector<ForeignRun> read_foreign_file(const Path& path, const ImportOptions& options);

}  // namespace wattmark
