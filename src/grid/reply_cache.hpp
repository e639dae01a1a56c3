// A service's reply to one URL, shared by every machine that has the same cache folder.
#pragma once

#include <optional>
#include <string>

#include "os/files.hpp"

namespace wattmark {

/// Failing to read, write or lock the cache is not an error. The reply is then fetched as usual.
class ReplyCache {
 public:
  /// With an empty folder it keeps nothing.
  ReplyCache(const Path& folder, const std::string& url);
  ReplyCache(const ReplyCache&) = delete;
  ReplyCache& operator=(const ReplyCache&) = delete;
  ~ReplyCache();

  struct Entry {
    std::string body;
    Seconds stored;  ///< Since 1970.
  };
  std::optional<Entry> load(size_t limit) const;
  void store(const std::string& body) const;

  /// Locks the entry, so that jobs which start together make one request between them. The lock
  /// ends with this object or this process. Never blocks: false if another process holds the lock.
  bool try_lock();

 private:
  Path file_;
  Path lock_file_;
  Descriptor lock_;
  bool is_locked_ = false;
};

}  // namespace wattmark
