#include "os/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "model/error.hpp"
#include "os/clock.hpp"

namespace wattmark {
namespace {

[[noreturn]] void fail_to_read(const Path& path, int number) {
  throw Error("cannot read {}: {}", path.string(), describe_errno(number));
}

struct stat status_of(const Descriptor& file, const Path& path) {
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) fail_to_read(path, errno);
  if (S_ISDIR(status.st_mode)) fail_to_read(path, EISDIR);
  return status;
}

[[noreturn]] void fail_to_write(const Path& path, int number) {
  throw Error("cannot write {}: {}", path.string(), describe_errno(number));
}

/// A file's new content, written beside it under a name that is unique even on a shared disk.
struct TemporaryFile {
  TemporaryFile(const Path& path, const Producer& produce)
      : name(strf("{}.{}-{:.0f}.tmp", path.string(), getpid(), boot_time().value * 1e6)) {
    const int file = open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0) fail_to_write(path, errno);
    int failure = 0;
    produce([&](std::string_view piece) {
      if (failure == 0) failure = write_all(file, piece);
    });
    // NFS reports a full disk only when the file is closed.
    if (close(file) != 0 && failure == 0) failure = errno;
    if (failure == 0) return;
    unlink(name.c_str());
    fail_to_write(path, failure);
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() { unlink(name.c_str()); }

  std::string name;
};

}  // namespace

Descriptor open_to_read(const Path& path) {
  // Without O_NONBLOCK a named pipe in a file's place would block for ever.
  return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
}

size_t read_at(const Descriptor& file, const Path& path, char* into, size_t size, size_t offset) {
  const ssize_t count =
      TEMP_FAILURE_RETRY(pread(file.get(), into, size, static_cast<off_t>(offset)));
  if (count < 0) fail_to_read(path, errno);
  return count;
}

std::string read_range(const Descriptor& file, const Path& path, size_t offset, size_t size) {
  std::string bytes(size, '\0');
  size_t filled = 0;
  while (filled < size) {
    const size_t count = read_at(file, path, &bytes[filled], size - filled, offset + filled);
    if (count == 0) break;
    filled += count;
  }
  bytes.resize(filled);
  return bytes;
}

size_t seek_to_end(const Descriptor& file) {
  return std::max<off_t>(lseek(file.get(), 0, SEEK_END), 0);
}

Descriptor open_seekable(const Path& path) {
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  const mode_t mode = status_of(file, path).st_mode;
  if (S_ISREG(mode)) return file;
  if (!S_ISFIFO(mode))
    throw Error("cannot read {}: it is neither a file nor a pipe", path.string());
  Descriptor copy(memfd_create("input", MFD_CLOEXEC));
  std::string buffer(size_t{1} << 16, '\0');
  while (const ssize_t count = TEMP_FAILURE_RETRY(read(file.get(), buffer.data(), buffer.size()))) {
    if (count < 0) fail_to_read(path, errno);
    const int failure = write_all(copy.get(), {buffer.data(), static_cast<size_t>(count)});
    if (failure != 0) fail_to_read(path, failure);
  }
  return copy;
}

std::string read_file(const Path& path, size_t limit) {
  const Descriptor file = open_to_read(path);
  const struct stat status = status_of(file, path);
  if (!S_ISREG(status.st_mode)) throw Error("cannot read {}: not a regular file", path.string());
  if (static_cast<size_t>(status.st_size) > limit) {
    throw Error("cannot read {}: it is larger than {} KiB", path.string(), limit / 1024);
  }
  return read_range(file, path, 0, status.st_size);
}

std::string read_end(const Path& path, size_t size) {
  const Descriptor file = open_to_read(path);
  const size_t length = seek_to_end(file);
  size = std::min(size, length);
  return read_range(file, path, length - size, size);
}

std::optional<std::string> read_attribute(const Path& path, size_t limit) {
  return read_attribute(open_to_read(path), limit);
}

std::optional<std::string> read_attribute(const Descriptor& file, size_t limit) {
  if (!file) return std::nullopt;
  std::string content(limit, '\0');
  const ssize_t count = pread(file.get(), content.data(), limit, 0);
  if (count < 0) return std::nullopt;
  content.resize(count);
  content.erase(content.find_last_not_of(std::string_view(" \t\r\n\0", 5)) + 1);
  return content;
}

void replace_file(const Path& path, std::string_view content) {
  replace_file_in_pieces(path, [&](const auto& write) { write(content); });
}

void replace_file_in_pieces(const Path& path, const Producer& produce) {
  const TemporaryFile temporary(path, produce);
  if (rename(temporary.name.c_str(), path.c_str()) != 0) fail_to_write(path, errno);
}

bool create_file(const Path& path, std::string_view content) {
  const TemporaryFile temporary(path, [&](const auto& write) { write(content); });
  if (link(temporary.name.c_str(), path.c_str()) == 0) return true;
  // Some file systems have no links.
  if (errno == EEXIST || is_present(path)) return false;
  if (rename(temporary.name.c_str(), path.c_str()) != 0) fail_to_write(path, errno);
  return true;
}

bool create_private_file(const Path& path, std::string_view content) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  return file && write_all(file.get(), content) == 0;
}

std::vector<std::string> names_in(const Path& folder) {
  std::vector<std::string> names;
  const auto release = [](DIR* opened) { closedir(opened); };
  const std::unique_ptr<DIR, decltype(release)> listing(opendir(folder.c_str()), release);
  if (!listing) return names;
  while (const dirent* entry = readdir(listing.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  std::sort(names.begin(), names.end());
  return names;
}

bool is_present(const Path& path) {
  return access(path.c_str(), F_OK) == 0;
}

bool is_folder(const Path& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

void open_to_owner(const Path& folder) {
  using std::filesystem::perms;
  std::error_code ignored;
  const std::filesystem::file_status status = symlink_status(folder, ignored);
  if (is_symlink(status)) return;
  permissions(folder, is_directory(status) ? perms::owner_all : perms::owner_read,
              std::filesystem::perm_options::add, ignored);
  for (const std::string& name : names_in(folder)) open_to_owner(folder / name);
}

ScratchFolder::ScratchFolder(const std::string& prefix) {
  std::string name = parent() / (prefix + "-XXXXXX");
  if (mkdtemp(name.data()) == nullptr)
    throw Error("cannot make a folder in {}: {}", parent().string(), describe_errno(errno));
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

Path ScratchFolder::parent() {
  std::error_code failure;
  const Path folder = std::filesystem::temp_directory_path(failure);
  return failure ? "/tmp" : std::filesystem::absolute(folder);
}

AppendFile::AppendFile(const Path& path)
    : file_(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)),
      open_error_(file_ ? 0 : errno),
      size_(seek_to_end(file_)) {}

int AppendFile::append(std::string_view records) {
  if (!file_) return open_error_;
  const int failure = write_all(file_.get(), records);
  if (failure == 0) {
    size_ += records.size();
  } else if (ftruncate(file_.get(), static_cast<off_t>(size_)) != 0) {
    // A later record would be joined to the incomplete one.
    file_.close();
    open_error_ = failure;
  }
  return failure;
}

}  // namespace wattmark
