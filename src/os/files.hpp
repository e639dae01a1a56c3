#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/descriptor.hpp"

namespace wattmark {

using Path = std::filesystem::path;

/// Invalid, with errno set, if the file cannot be opened.
Descriptor open_to_read(const Path& path);

/// Reads up to `size` bytes at `offset`; 0 means the end. Throws, naming `path`, on failure.
size_t read_at(const Descriptor& file, const Path& path, char* into, size_t size, size_t offset);

/// The `size` bytes at `offset`, or fewer if the file ends first. Throws as `read_at` does.
std::string read_range(const Descriptor& file, const Path& path, size_t offset, size_t size);

/// In bytes; 0 on failure. Moves the file's position to its end.
size_t seek_to_end(const Descriptor& file);

/// Opens a file so that it can be read more than once. A pipe's content is first copied to memory.
Descriptor open_seekable(const Path& path);

/// A whole regular file. Throws if it cannot be read or is longer than `limit`.
std::string read_file(const Path& path, size_t limit);

/// At most the last `size` bytes. Empty if there is no such file.
std::string read_end(const Path& path, size_t size);

/// The start of a file in /proc or /sys, without trailing white space and NULs.
std::optional<std::string> read_attribute(const Path& path, size_t limit = 4096);

/// The same from a file that is kept open. Each call reads its current value.
std::optional<std::string> read_attribute(const Descriptor& file, size_t limit = 4096);

/// Atomic: readers see the old content or the new, never a part.
void replace_file(const Path& path, std::string_view content);
/// The same for content that `produce` gives in pieces, to the function that it is passed.
using Producer = std::function<void(const std::function<void(std::string_view)>&)>;
void replace_file_in_pieces(const Path& path, const Producer& produce);

/// Creates a file atomically. False if it exists already.
bool create_file(const Path& path, std::string_view content);

/// Creates a file that only its owner can read. False if it cannot.
bool create_private_file(const Path& path, std::string_view content);

/// Sorted. Empty if the folder cannot be read.
std::vector<std::string> names_in(const Path& folder);

/// These are also false on an error, such as a lack of permission.
bool is_present(const Path& path);
bool is_folder(const Path& path);

/// Lets the owner read all that is in a folder and remove it, whatever modes a job gave it.
void open_to_owner(const Path& folder);

/// A private folder for temporary files, which the destructor removes.
class ScratchFolder {
 public:
  /// Its name starts with `prefix`. Throws if it cannot be made.
  explicit ScratchFolder(const std::string& prefix);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  /// TMPDIR if that is a folder, and otherwise /tmp.
  static Path parent();
  const Path& path() const { return path_; }

 private:
  Path path_;
};

/// A file that one writer adds whole records to.
class AppendFile {
 public:
  /// Creates the file if need be. A failure to open it is reported by `append`.
  explicit AppendFile(const Path& path);

  /// Returns 0 or an errno. A write that fails is undone, so no half record is left.
  int append(std::string_view records);

  bool empty() const { return size_ == 0; }
  int descriptor() const { return file_.get(); }

 private:
  Descriptor file_;
  int open_error_ = 0;
  size_t size_ = 0;
};

}  // namespace wattmark
