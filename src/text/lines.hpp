#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace wattmark {

/// Copies up to `size` bytes from `offset` and returns how many there were; 0 at the end.
using ByteSource = std::function<size_t(char* into, size_t size, size_t offset)>;

/// The text must outlive the source.
ByteSource bytes_of(std::string_view text);

/// Reads a text file as people save it, in constant memory: UTF-8, 16 or 32, with or without
/// a byte-order mark, and with LF, CRLF or CR at the ends of lines. Lines come out as UTF-8.
class LineReader {
 public:
  static constexpr size_t kLongestLine = size_t{1} << 20;

  explicit LineReader(ByteSource source, size_t longest_line = kLongestLine);

  /// Valid until the next call. Throws on a line that is too long.
  std::optional<std::string_view> next();

  /// The number of the line last returned, from 1.
  size_t number() const { return number_; }
  /// False if the file ended in the middle of the line last returned.
  bool line_was_ended() const { return ended_; }

 private:
  /// Appends some of `bytes` to `text` as UTF-8, and returns how many it used.
  using Decoder = size_t (*)(std::string_view bytes, std::string& text);

  bool refill();

  ByteSource source_;
  size_t longest_line_;
  Decoder decode_;
  size_t offset_ = 0;
  std::string text_;
  size_t position_ = 0;
  size_t number_ = 0;
  bool ended_ = true;
  bool after_return_ = false;
};

/// A whole small file as UTF-8 with LF line ends.
std::string decode_text(std::string_view bytes, size_t longest_line = LineReader::kLongestLine);

}  // namespace wattmark
