#include "grid/reply_cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "grid/log.hpp"
#include "model/error.hpp"
#include "model/utc.hpp"
#include "os/clock.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr Seconds kMaxCacheAge = kDay * 30;

/// The URL itself is not stored, since it may hold a password.
std::string name_for(std::string_view url) {
  return "reply-" + digest_of(url);
}

std::optional<Seconds> modified(const Path& file) {
  struct stat status {};
  if (stat(file.c_str(), &status) != 0) return std::nullopt;
  return Seconds(static_cast<double>(status.st_mtim.tv_sec) +
                 static_cast<double>(status.st_mtim.tv_nsec) * 1e-9);
}

void remove_old_entries(const Path& folder) {
  for (const std::string& name : names_in(folder)) {
    const std::optional<Seconds> time = modified(folder / name);
    if (name.starts_with("reply-") && time && unix_time() - *time > kMaxCacheAge)
      unlink((folder / name).c_str());
  }
}

}  // namespace

ReplyCache::ReplyCache(const Path& folder, const std::string& url) {
  if (folder.empty()) return;
  file_ = folder / (name_for(url) + ".json");
  lock_file_ = folder / (name_for(url) + ".lock");
}

ReplyCache::~ReplyCache() {
  if (is_locked_) unlink(lock_file_.c_str());
}

std::optional<ReplyCache::Entry> ReplyCache::load(size_t limit) const {
  const std::optional<Seconds> stored = modified(file_);
  try {
    if (stored) return Entry{read_file(file_, limit), *stored};
  } catch (const Error& error) {
    kLog(LogLevel::debug, "{}", error.what());
  }
  return std::nullopt;
}

void ReplyCache::store(const std::string& body) const {
  if (file_.empty()) return;
  try {
    replace_file(file_, body);
    remove_old_entries(file_.parent_path());
  } catch (const Error& error) {
    kLog(LogLevel::info, "the reply is not cached: {}", error.what());
  }
}

bool ReplyCache::try_lock() {
  if (file_.empty()) return true;
  std::error_code ignored;
  std::filesystem::create_directories(file_.parent_path(), ignored);
  // Opened afresh each time, because its holder removes it.
  lock_ = Descriptor(open(lock_file_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666));
  struct flock whole {};
  whole.l_type = F_WRLCK;
  is_locked_ = lock_ && fcntl(lock_.get(), F_OFD_SETLK, &whole) == 0;
  return is_locked_ || !lock_ || (errno != EAGAIN && errno != EACCES);
}

}  // namespace wattmark
