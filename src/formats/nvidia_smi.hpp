// An `nvidia-smi --query-gpu --format=csv` log as a journal.
//
// The file is read more than once instead of being held in memory: what a journal states first (its
// GPUs, its period, its length) is known only from the whole log.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "formats/nvidia_smi_gpus.hpp"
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

  /// Throws, naming the line, if too many values cannot be read.
  void replay(JournalSink& sink) const;

 private:
  /// Gets a reading whose time is since 1970 and whose device is a position in `gpus_.facts()`.
  using ReadingHandler = std::function<void(Reading&)>;

  void scan_log(SmiNaming naming, size_t gpu_count);
  /// Ends with one more call, whose time is negative, to mark the end of the log.
  void for_each_row(const std::function<void(const SmiRows&, Seconds)>& take) const;
  /// These two return what they left out.
  Diagnostics for_each_reading(const ReadingHandler& take) const;
  Diagnostics for_each_in_file_order(const ReadingHandler& take) const;

  ByteSource source_;
  std::vector<std::string> columns_;
  TimeZone zone_;
  DateOrder order_ = DateOrder::unknown;
  bool has_utc_offset_ = false;
  bool needs_sorting_ = false;
  bool has_labels_ = false;
  SmiGpus gpus_;
  std::string driver_;
  LogClock clock_;
};

}  // namespace wattmark
