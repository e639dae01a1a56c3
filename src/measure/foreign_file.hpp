// Another tool's output, as a run.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/nvidia_smi.hpp"
#include "model/summary.hpp"
#include "store/run_folder.hpp"

namespace wattmark {

struct ImportOptions {
  std::string name;  ///< Empty for the file's.
  std::string host;
  std::vector<std::string> columns;
  size_t gpu_count = 0;
  std::string timezone;
  CarbonSource carbon;
};

class ForeignFile {
 public:
  /// Reads all of it, and throws, naming the file, if it cannot be trusted.
  ForeignFile(const Path& path, const ImportOptions& options);

  const std::string& name() const { return header_.plan.name; }

  /// Writes nothing.
  Summary summary() const;

  Summary store_in(NewFolder& folder) const;

 private:
  RunHeader header_;
  std::unique_ptr<NvidiaSmiLog> log_;
};

}  // namespace wattmark
