// An `nvidia-smi --query-gpu --format=csv` log as a journal.
//
// The file is read more than once instead of being held in memory: what a journal states first (its
// GPUs, its period, its length) is known only from the whole log.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "formats/nvidia_smi_rows.hpp"
#include "formats/nvidia_smi_timing.hpp"
#include "model/journal_sink.hpp"
#include "model/run.hpp"
#include "text/time_zone.hpp"

namespace wattmark {

class NvidiaSmiLog {
 public:
  /// Reads the whole log. Throws, naming the line where there is one, if it cannot be trusted.
  /// `gpu_count` is for a log that does not name its GPUs; 0 if it is not known.
  NvidiaSmiLog(ByteSource source, std::vector<std::string> columns, TimeZone zone,
               size_t gpu_count);

  /// Fills in what the log says of the run: its start, period, driver and time zone.
  void describe(RunHeader& header) const;

  /// Throws, naming the line, on a value that cannot be trusted.
  void replay(JournalSink& sink) const;

 private:
  /// Gets a reading whose time is since 1970 and whose device is a position in `gpus_`.
  using ReadingHandler = std::function<void(Reading&)>;

  void scan_log();
  void add_gpu(const SmiRows& rows);
  size_t position_of(const std::string& identity, size_t previous) const;
  /// Ends with one more call, whose time is negative, to mark the end of the log.
  void for_each_row(const std::function<void(const SmiRows&, Seconds)>& take) const;
  /// These two return how many rows were of no known GPU.
  size_t for_each_reading(const ReadingHandler& take) const;
  size_t for_each_in_file_order(const ReadingHandler& take) const;

  ByteSource source_;
  std::vector<std::string> columns_;
  TimeZone zone_;
  DateOrder order_ = DateOrder::unknown;
  bool has_utc_offset_ = false;
  bool needs_sorting_ = false;
  size_t cut_rows_ = 0;
  std::vector<std::string> identities_;
  Polls polls_;
  bool is_count_inferred_ = false;
  size_t suspected_gpus_ = 1;
  std::vector<GpuFacts> gpus_;
  std::string driver_;
  LogClock clock_;
  size_t unplaced_rows_ = 0;
};

}  // namespace wattmark
