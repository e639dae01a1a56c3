#include "measure/foreign_file.hpp"

#include <unistd.h>

#include "analysis/summarise.hpp"
#include "measure/results.hpp"
#include "model/error.hpp"
#include "store/journal_writer.hpp"

namespace wattmark {

ForeignFile::ForeignFile(const Path& path, const ImportOptions& options)
    : header_{.version = std::string(program_version()),
              .plan = {.name = options.name.empty() ? path.stem().string() : options.name,
                       .carbon = options.carbon},
              .host = {.name = options.host},
              .origin = Origin{.file = path.filename().string()}} {
  TimeZone zone(options.timezone);
  const auto file = std::make_shared<Descriptor>(open_seekable(path));
  // A log that is still being written must look the same each time it is read.
  const size_t length = std::max<off_t>(lseek(file->get(), 0, SEEK_END), 0);
  const ByteSource source = [file, path, length](char* into, size_t size, size_t offset) {
    return offset < length ? read_at(*file, path, into, std::min(size, length - offset), offset)
                           : 0;
  };
  try {
    if (length == 0) throw Error("the file is empty");
    log_ =
        std::make_unique<NvidiaSmiLog>(source, options.columns, std::move(zone), options.gpu_count);
  } catch (const Error& error) {
    throw Error("{}: {}", path.string(), error.what());
  }
  log_->describe(header_);
}

Summary ForeignFile::summary() const {
  Evidence evidence(header_);
  log_->replay(evidence);
  return summarise(evidence, false);
}

Summary ForeignFile::store_in(NewFolder& folder) const {
  const RunFolder run = folder.start_run(header_);
  JournalWriter writer(run);
  log_->replay(writer);
  writer.finish();
  return conclude_run(run, header_);
}

}  // namespace wattmark
