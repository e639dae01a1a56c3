#pragma once

#include "os/files.hpp"
#include "os/spool.hpp"

namespace wattmark {

/// A file of a run that is in progress, and where its content comes from.
struct SpooledFile {
  /// In the order in which they are written.
  enum class Kind { events, samples, log, output };

  Path name;               ///< Within the run's folder.
  Spool* spool = nullptr;  ///< Null for a file that another process fills.
  Kind kind = Kind::log;

  /// If so, it holds whole lines, and none is ever overwritten in its spool.
  bool is_journal() const { return kind <= Kind::samples; }
};

/// Enough for half an hour of the readings of eight GPUs.
inline constexpr size_t kJournalSpoolSize = size_t{6} << 20;
inline constexpr size_t kLogSpoolSize = size_t{1} << 20;

}  // namespace wattmark
