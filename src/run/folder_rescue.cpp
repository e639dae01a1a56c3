#include "run/folder_rescue.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "model/error.hpp"

namespace wattmark {
namespace {

bool is_at(const Descriptor& file, const Path& path) {
  struct stat held {};
  struct stat named {};
  return fstat(file.get(), &held) == 0 && stat(path.c_str(), &named) == 0 &&
         held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

void copy_content(const Descriptor& from, const Path& to) {
  constexpr size_t kBlockSize = size_t{1} << 20;
  unlink(to.c_str());
  AppendFile copy(to);
  for (size_t offset = 0;; offset += kBlockSize) {
    const std::string block = read_range(from, to, offset, kBlockSize);
    if (const int failure = copy.append(block)) throw Error("{}", describe_errno(failure));
    if (block.size() < kBlockSize) return;
  }
}

}  // namespace

FolderRescue::FolderRescue(RunFolder folder) : folder_(std::move(folder)) {
  for (const std::string& name : names_in(folder_.path)) {
    const Path path = folder_.path / name;
    if (path != folder_.files() && path != folder_.reserve())
      files_.emplace_back(name, open_to_read(path));
  }
  std::erase_if(files_, [](const auto& file) { return !file.second; });
}

std::optional<Path> FolderRescue::save_again_if_lost() const {
  const auto is_in_place = [&](const auto& file) {
    return is_at(file.second, folder_.path / file.first);
  };
  if (std::ranges::all_of(files_, is_in_place)) return std::nullopt;
  if (!is_another_runs(folder_) && copy_to(folder_.path)) return folder_.path;
  std::string elsewhere = ScratchFolder::parent() / "wattmark-run-XXXXXX";
  if (mkdtemp(elsewhere.data()) != nullptr && copy_to(elsewhere)) return elsewhere;
  return std::nullopt;
}

bool FolderRescue::is_another_runs(const RunFolder& folder) const {
  constexpr size_t kStart = size_t{1} << 20;
  const Descriptor* ours = find(files_, folder.header().filename().string());
  return is_run(folder.path) && (ours == nullptr || read_attribute(*ours, kStart) !=
                                                        read_attribute(folder.header(), kStart));
}

bool FolderRescue::copy_to(const Path& folder) const {
  try {
    create_directories(folder);
    for (const auto& [name, file] : files_) {
      if (!is_at(file, folder / name)) copy_content(file, folder / name);
    }
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace wattmark
