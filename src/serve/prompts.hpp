// The bodies of the requests: from made-up prompts, or from the user's file.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "serve/options.hpp"
#include "text/lines.hpp"

namespace wattmark::serving {

struct Prompt {
  std::string json;  ///< The value of the request's `messages` or `prompt`.
  std::optional<int> output_tokens;
};

/// From JSON Lines. Throws, naming the line.
std::vector<Prompt> read_prompts(ByteSource source, bool is_chat);
/// The same, and the message names the file too.
std::vector<Prompt> read_prompts_file(const std::string& file, bool is_chat);

struct RequestBody {
  std::string json;
  int output_tokens = 0;
};

class Prompts {
 public:
  explicit Prompts(const LoadOptions& options);

  RequestBody body_of(int request) const;
  /// How many of this trial's prompts were sent before, since the file is too short.
  int repeated() const;
  /// Of the file's prompts, so that runs of different ones are not compared. Empty with no file.
  std::string digest() const;

 private:
  Prompt made_up(size_t number) const;
  size_t number_of(int request) const;

  const LoadOptions& options_;
  std::vector<Prompt> from_file_;
};

}  // namespace wattmark::serving
