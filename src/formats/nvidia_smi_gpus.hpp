// Which GPU each row of an nvidia-smi log is of.
//
// The rows that agree in every column that tells (host, task, index, UUID and so on) are a series.
// A series is one GPU, unless its rows plainly interleave several.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/nvidia_smi_polls.hpp"
#include "formats/nvidia_smi_rows.hpp"
#include "model/diagnostic.hpp"
#include "model/hardware.hpp"

namespace wattmark {

/// Whether the log's column with a heading such as "gpu" says which GPU a row is of. It may instead
/// hold a model's name, a utilisation or a row's number.
bool maybe_index_names_gpus(SmiRows rows);

struct SmiNaming {
  bool uses_maybe_index = false;
  bool uses_tasks = true;  ///< False if all tasks logged the same GPUs.
};

class SmiGpus {
 public:
  struct LogTraits {
    size_t gpu_count = 0;  ///< As the user gave it, or 0.
    size_t writers = 0;
    bool has_fractions = false;
    bool has_labels = false;
  };

  SmiGpus() = default;
  explicit SmiGpus(SmiNaming naming) : naming_(naming) {}

  /// Returns the row's series. Throws if there are too many.
  size_t add_row(const SmiRows& rows, Seconds time);
  /// Call it after the last row. Throws if the rows could be of one GPU or of several.
  void count_gpus(const LogTraits& log);

  std::optional<size_t> series_of(const SmiRows& rows) const;
  size_t series_count() const { return series_.size(); }
  /// A series of no GPUs has the rows that lost the cell that tells.
  const Polls& polls(size_t series) const { return series_[series].polls; }
  /// A position in `facts`.
  size_t first_gpu(size_t series) const { return series_[series].first_gpu; }
  bool are_all_named() const {
    return std::ranges::all_of(
        series_, [](const Series& each) { return each.names_card && each.polls.gpus == 1; });
  }

  const std::vector<GpuFacts>& facts() const { return gpus_; }
  const Diagnostics& diagnostics() const { return diagnostics_; }
  bool has_several_sources() const;
  /// Whether no two run at once, as when a column called "task" holds the phases of one job.
  bool tasks_follow_each_other() const;
  /// Empty unless every row names the same host.
  std::string only_host() const;
  /// How many GPUs there are if the tasks logged the same ones; 0 if they cannot have.
  size_t count_without_tasks() const;

 private:
  struct Series {
    std::vector<std::string> name;  ///< The cells that its rows agree in.
    std::string host;
    std::string task;
    std::string card;
    int index = 0;
    bool names_card = false;
    bool is_unique = false;  ///< No card on another machine has its name.
    size_t rows = 0;
    size_t steps_back = 0;
    Seconds first;
    Seconds latest;
    std::vector<SampledRow> sample;
    std::vector<GpuFacts> first_rows;
    Polls polls;
    size_t first_gpu = 0;
  };

  SmiIdentity identity_of(const SmiRows& rows) const;
  size_t add_series(const SmiRows& rows);
  void count_gpus_of(Series& series, const LogTraits& log) const;
  void number_gpus();
  std::string gpus_by_source() const;
  void describe(const LogTraits& log);

  SmiNaming naming_;
  std::vector<Series> series_;
  std::map<std::string, size_t> positions_;
  mutable size_t previous_ = 0;  ///< The last row's series, which saves most look-ups.
  std::vector<GpuFacts> gpus_;
  bool is_renumbered_ = false;
  Diagnostics diagnostics_;
};

}  // namespace wattmark
