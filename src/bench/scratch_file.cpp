// Gives a disk benchmark one file, called "scratch", in a new folder that is its working folder.
// fio reads colons and dollars in a path as syntax, so no path of the user's is passed to it.

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <random>

#include "bench/step.hpp"
#include "model/error.hpp"
#include "text/lines.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

std::string file_system_of(const Path& folder) {
  struct stat status {};
  const Path table = "/proc/self/mountinfo";
  const Descriptor file = open_to_read(table);
  if (!file || stat(folder.c_str(), &status) != 0) return "unknown";
  const std::string device = strf("{}:{}", major(status.st_dev), minor(status.st_dev));
  LineReader lines([&](char* into, size_t size, size_t offset) {
    return read_at(file, table, into, size, offset);
  });
  while (const std::optional<std::string_view> line = lines.next()) {
    const std::vector<std::string_view> fields = words_of(*line);
    const auto dash = std::find(fields.begin(), fields.end(), "-");
    if (fields.size() > 2 && fields[2] == device && fields.end() - dash > 1)
      return std::string(dash[1]);
  }
  return "unknown";
}

class ScratchFileStep : public Step {
 public:
  ~ScratchFileStep() override {
    std::error_code ignored;
    if (!folder_.empty()) std::filesystem::remove_all(folder_, ignored);
  }

  std::vector<std::string> parameters() const override { return {"directory", "size", "direct"}; }
  bool needs_quiet_disk() const override { return true; }

  std::string plan(const std::string&, const Machine&, Values& values) override {
    parent_ = values["directory"];
    size_ = values.number("size");
    is_direct_ = values["direct"] == "true";
    file_system_ = file_system_of(parent_);
    values.set("file_system", file_system_);
    return "";
  }

  std::string dry_run_note() const override {
    return strf("in a new folder under {}, with a file 'scratch' of {:.0f} MiB", parent_.string(),
                size_ / kMebibyte);
  }

  void set_up(const std::function<bool()>& is_interrupted) override {
    check_file_system();
    std::string name = parent_ / "wattmark-scratch-XXXXXX";
    if (mkdtemp(name.data()) == nullptr)
      fail(strf("cannot be written to ({})", describe_errno(errno)));
    folder_ = name;
    const Path path = folder_ / "scratch";
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (!file) fail(strf("cannot be written to ({})", describe_errno(errno)));
    if (is_direct_ && !Descriptor(open(path.c_str(), O_RDONLY | O_DIRECT | O_CLOEXEC)))
      fail("refuses direct I/O, and without it the page cache would be measured");
    fill(file, is_interrupted);
  }

  void before_trial(const Path&, Command& command) override { command.folder = folder_; }

 private:
  [[noreturn]] void fail(const std::string& why) const {
    throw Error("{} ({}) {}. Choose another folder with --set directory=DIR", parent_.string(),
                file_system_, why);
  }

  void check_file_system() const {
    // Since Linux 6.6, tmpfs accepts direct I/O and ignores it.
    if (file_system_ == "tmpfs" || file_system_ == "ramfs" || file_system_ == "devtmpfs")
      fail("is memory, not a disk");
    struct statvfs space {};
    if (statvfs(parent_.c_str(), &space) != 0) return;
    const double free = static_cast<double>(space.f_bavail) * static_cast<double>(space.f_frsize);
    if (free < size_ * 1.05) {
      fail(strf("has {:.0f} MiB free, and the scratch file needs {:.0f}", free / kMebibyte,
                size_ / kMebibyte));
    }
  }

  /// The tool could write the file, but that would count in a trial's time and energy. The data are
  /// random, because holes are not read from the disk and repeats may be compressed.
  void fill(const Descriptor& file, const std::function<bool()>& is_interrupted) const {
    std::mt19937_64 random(1);
    std::vector<uint64_t> block(size_t{1} << 17);
    for (double left = size_; left > 0 && !is_interrupted(); left -= kMebibyte) {
      std::generate(block.begin(), block.end(), std::ref(random));
      const auto size = static_cast<size_t>(std::min(left, kMebibyte));
      const int failure =
          write_all(file.get(), {reinterpret_cast<const char*>(block.data()), size});
      if (failure != 0) fail(strf("could not take the scratch file ({})", describe_errno(failure)));
    }
    if (!is_interrupted() && fsync(file.get()) != 0)
      fail(strf("could not take the scratch file ({})", describe_errno(errno)));
    posix_fadvise(file.get(), 0, 0, POSIX_FADV_DONTNEED);
  }

  Path parent_;
  Path folder_;
  std::string file_system_;
  double size_ = 0;
  bool is_direct_ = true;
};

}  // namespace

std::unique_ptr<Step> make_scratch_file_step() {
  return std::make_unique<ScratchFileStep>();
}

}  // namespace wattmark
