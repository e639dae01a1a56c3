#include "run/disk_writer.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <map>

#include "model/error.hpp"
#include "os/clock.hpp"
#include "present/quantities.hpp"
#include "run/folder_rescue.hpp"

namespace wattmark {
namespace {

/// Held back, so that the end of the run can be recorded on a full disk.
constexpr off_t kReserve = off_t{128} << 10;
constexpr size_t kLargestWrite = size_t{256} << 10;
constexpr Seconds kRetryPeriod{1};
/// Once wattmark has been killed, the samplers have a second for their last readings.
constexpr Seconds kAfterKill{1.2};
constexpr Seconds kNotableWait{2};

}  // namespace

class DiskWriter::Process {
 public:
  Process(RunFolder folder, const std::vector<SpooledFile>& files, State& state)
      : folder_(std::move(folder)), files_(files), state_(state) {
    const Seconds began = boot_time();
    open_files();
    if (!state_.has_ended_run) {
      const AppendFile reserve(folder_.reserve());
      posix_fallocate(reserve.descriptor(), 0, kReserve);
    }
    note_wait_since(began);
  }

  void run(const Descriptor& socket) {
    while (true) {
      wait(socket.get(), std::nullopt);
      const std::optional<std::string> request = receive_message(socket);
      if (request && request->empty()) break;
      write_waiting();
      if (!request) continue;
      const std::string reply = request->front() == kEnd ? end_run() : "";
      state_.cpu_time = own_cpu_time().value;
      send_message(socket, *request + reply);
    }
    unlink(folder_.reserve().c_str());
    for (const Seconds end = boot_time() + kAfterKill; boot_time() < end; write_waiting())
      wait(-1, end - boot_time());
    write_waiting();
  }

 private:
  void open_files() {
    open_.clear();
    for (const SpooledFile& file : files_) open_.try_emplace(file.name, folder_.path / file.name);
    rescue_.emplace(folder_);
  }

  void wait(int socket, std::optional<Seconds> timeout) const {
    std::vector<pollfd> watched{{socket, POLLIN}};
    std::vector<Spool*> spools;
    for (const SpooledFile& file : files_) {
      if (file.spool == nullptr) continue;
      if (file.is_journal() && file.spool->error() != 0) {
        timeout = std::min(timeout.value_or(kRetryPeriod), kRetryPeriod);
      } else {
        watched.push_back({file.spool->descriptor(), POLLIN});
        spools.push_back(file.spool);
      }
    }
    wait_for_any(watched.data(), watched.size(), timeout);
    // A spool's descriptor may turn readable just after its bytes were taken.
    for (size_t i = 0; i < spools.size(); ++i) {
      if (watched[i + 1].revents != 0) spools[i]->remove({});
    }
  }

  /// A reader must never find a reading without the events that came before it. So the readings are
  /// counted first, and written last.
  void write_waiting() {
    std::vector<uint64_t> ends(files_.size());
    for (size_t i = files_.size(); i-- > 0;) {
      if (files_[i].spool != nullptr) ends[i] = files_[i].spool->pushed();
    }
    for (size_t i = 0; i < files_.size(); ++i) {
      Spool* spool = files_[i].spool;
      if (spool == nullptr) continue;
      while (spool->removed() < ends[i] && write_some(files_[i], ends[i] - spool->removed())) {
      }
    }
  }

  /// Returns false if the bytes must be tried again later.
  bool write_some(const SpooledFile& file, uint64_t most) {
    Spool& spool = *file.spool;
    Spool::Part part = spool.peek({buffer_.get(), std::min<uint64_t>(most, kLargestWrite)});
    AppendFile& out = open_.at(file.name);
    const Seconds began = boot_time();
    if (file.is_journal()) {
      if (const size_t last = part.bytes.rfind('\n'); last != std::string_view::npos)
        part.bytes = part.bytes.substr(0, last + 1);
      spool.error() = out.append(part.bytes);
    } else if (spool.error() == 0) {
      // A log is not written again after a failure, which leaves any new space to the journal.
      if (part.lost > 0)
        write_all(out.descriptor(), strf("\n[wattmark: {} bytes are missing here]\n", part.lost));
      if (file.kind == SpooledFile::Kind::output) state_.lost_output += part.lost;
      spool.error() =
          out.descriptor() < 0 ? out.append("") : write_all(out.descriptor(), part.bytes);
    }
    note_wait_since(began);
    if (state_.error == 0) state_.error = spool.error().load();
    if (file.is_journal() && spool.error() != 0) return false;
    spool.remove(part);
    return true;
  }

  void note_wait_since(Seconds began) {
    state_.longest_wait = std::max<double>(state_.longest_wait, (boot_time() - began).value);
  }

  /// Returns the folder in which the run was saved again, if it had to be.
  std::string end_run() {
    const Seconds began = boot_time();
    state_.has_ended_run = true;
    unlink(folder_.reserve().c_str());
    const std::optional<Path> saved = rescue_ ? rescue_->save_again_if_lost() : std::nullopt;
    note_wait_since(began);
    if (saved) {
      folder_.path = *saved;
      open_files();
    }
    write_waiting();
    return saved.value_or("");
  }

  RunFolder folder_;
  const std::vector<SpooledFile>& files_;
  State& state_;
  std::map<Path, AppendFile> open_;  ///< Several spools may feed one file.
  std::optional<FolderRescue> rescue_;
  std::unique_ptr<char[]> buffer_{new char[kLargestWrite]};
};

DiskWriter::DiskWriter(RunFolder folder, std::vector<SpooledFile> files)
    : folder_(std::move(folder)), files_(std::move(files)) {
  std::ranges::stable_sort(files_, {}, &SpooledFile::kind);
  start();
  if (const int error = process_->start_error())
    throw Error("cannot start a process to write the results: {}", describe_errno(error));
}

DiskWriter::~DiskWriter() {
  process_->stop();
}

void DiskWriter::start() {
  std::vector<int> keep;
  for (const SpooledFile& file : files_) {
    if (file.spool != nullptr) keep.push_back(file.spool->descriptor());
  }
  process_ = std::make_unique<HelperProcess>(
      "wm-writer", [&](const Descriptor& socket) { Process(folder_, files_, *state_).run(socket); },
      keep, HelperProcess::Life::outlives_us);
}

void DiskWriter::check() {
  if (process_->pid() <= 0) start();
}

std::string DiskWriter::ask(char request) {
  constexpr int kMostStarts = 3;
  for (int starts = 0; starts < kMostStarts; ++starts) {
    check();
    send_message(process_->socket, std::string(1, request));
    std::optional<std::string> reply;
    while (!(reply = receive_message(process_->socket)))
      wait_until_readable(process_->socket.get(), Seconds(3600));
    if (!reply->empty()) return reply->substr(1);
    process_->stop();
  }
  state_->error = process_->start_error() != 0 ? process_->start_error() : EIO;
  return "";
}

void DiskWriter::begin_ending() {
  const Path saved = ask(kEnd);
  if (saved.empty()) return;
  folder_lost_.emplace(
      code::kFolderLost,
      strf("Something removed or moved {} during the run. The record was saved again{}, but "
           "without any files that the job had put in WATTMARK_FILES.",
           folder_.path.string(), saved == folder_.path ? "" : " in " + saved.string()),
      "Use --out on a folder that the job leaves alone.");
  folder_.path = saved;
}

Diagnostics DiskWriter::diagnostics() const {
  Diagnostics found;
  if (folder_lost_) found.push_back(*folder_lost_);
  if (const uint64_t lost = state_->lost_output) {
    found.push_back({code::kOutputNotSaved,
                     strf("The results folder could not keep up, so the saved output lacks {} in "
                          "places that it marks. The job itself was not affected.",
                          quantity(static_cast<double>(lost), "B")),
                     "Use --out on a local disk."});
  }
  if (const Seconds wait(state_->longest_wait); wait >= kNotableWait) {
    found.push_back({code::kDiskStalled,
                     strf("The results folder did not answer for {}. The measurement did not wait "
                          "for it, but a job that uses the same disk may have.",
                          quantity(wait.value, "s"))});
  }
  return found;
}

}  // namespace wattmark
