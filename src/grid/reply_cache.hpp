// A service's reply to one URL, shared by every machine that has the same cache folder.
#pragma once

#include <optional>
#include <string>

#include "os/files.hpp"

namespace wattmark {

/// A cache that cannot be read, written or locked is no cache, and no error.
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

  /// Takes the turn to ask, so that jobs which start together make one request between them.
  /// The turn lasts as long as this object, and ends by itself if the process is killed. Returns
  /// false, at once, while another has it.
  bool take_turn();

 private:
  Path file_;
  Path lock_file_;
  Descriptor lock_;
  bool has_turn_ = false;
};

}  // namespace wattmark
