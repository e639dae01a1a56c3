// Reads one streamed reply of the chat or the completions API.
//
// A chunk may hold no token, or several. So chunks give only the times, and the counts are those
// that the server states in `usage`.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/units.hpp"
#include "serve/event_stream.hpp"
#include "text/json_reader.hpp"

namespace wattmark::serving {

struct Reply {
  std::string failure;  ///< Empty if the reply is whole. If it is not, the rest means nothing.
  Seconds first_token;
  Seconds last_token;
  int prompt_tokens = 0;
  int cached_tokens = 0;
  int output_tokens = 0;
  /// If not, the first and last token were not both seen, as when reasoning is hidden.
  bool has_time_per_token = true;
};

class ReplyReader {
 public:
  /// `most_tokens` is the number that was asked for.
  explicit ReplyReader(int most_tokens) : most_tokens_(most_tokens) {}

  /// Bytes that arrived at `now`. Returns false once the reply has failed.
  bool add(std::string_view bytes, Seconds now);

  /// How many chunks have held tokens so far.
  int chunks() const { return tokens_.count; }
  /// When the server said that nothing more follows.
  std::optional<Seconds> done_at() const { return done_at_; }

  /// `broken` says why the transfer did not end properly, if it did not. A failure may quote the
  /// server, at length.
  Reply finish(int status, const std::string& broken) const;

 private:
  struct Arrivals {
    int count = 0;
    Seconds first;
    Seconds last;

    void add(Seconds now);
  };

  void read_event(std::string_view data, Seconds now);
  void read_choice(const json::Value& choice, Seconds now);
  void read_usage(const json::Value& usage);
  std::string why_failed(int status, const std::string& broken) const;

  int most_tokens_;
  EventStream events_;
  bool has_events_ = false;
  std::string plain_body_;  ///< Its start, until it turns out to be a stream.
  Arrivals tokens_;
  Arrivals with_text_;
  /// A finishing chunk with empty text is the last token on some servers, and none on others.
  std::optional<Seconds> empty_finish_;
  std::optional<Seconds> finished_at_;
  size_t text_size_ = 0;  ///< In bytes.
  std::optional<Seconds> done_at_;
  std::optional<Reply> usage_;
  std::string failure_;
};

/// Such as "HTTP 429: too many requests", with the message that an error's body holds.
std::string describe_refusal(int status, std::string_view body);

}  // namespace wattmark::serving
