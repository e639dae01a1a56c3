#include "text/lines.hpp"

#include <rapidjson/encodedstream.h>

#include <algorithm>
#include <utility>

#include "model/error.hpp"
#include "model/utf8.hpp"

namespace wattmark {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr size_t kBlock = size_t{1} << 16;

size_t copy_utf8(std::string_view bytes, std::string& text) {
  text += bytes;
  return bytes.size();
}

template <class Encoding>
size_t transcode(std::string_view bytes, std::string& text) {
  struct Streams {
    using Ch = typename Encoding::Ch;
    Ch Take() { return Encoding::Take(in); }
    void Put(char byte) const { out += byte; }
    rapidjson::MemoryStream in;
    std::string& out;
  } streams{{bytes.data(), bytes.size()}, text};
  // A character that may run over the end of a full block is left for the next.
  const size_t end = std::min(bytes.size(), kBlock - 4);
  while (streams.in.Tell() + sizeof(typename Streams::Ch) <= end) {
    unsigned point = 0;
    if (!Encoding::Decode(streams, &point)) point = kReplacementCharacter;
    rapidjson::UTF8<>::Encode(streams, point);
  }
  return streams.in.Tell();
}

auto decoder_for(const ByteSource& source) {
  // The library needs four bytes, even of a shorter file.
  std::string start(4, ' ');
  source(start.data(), start.size(), 0);
  rapidjson::MemoryStream bytes(start.data(), start.size());
  switch (rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream>(bytes).GetType()) {
    case rapidjson::kUTF16LE: return &transcode<rapidjson::UTF16LE<char16_t>>;
    case rapidjson::kUTF16BE: return &transcode<rapidjson::UTF16BE<char16_t>>;
    case rapidjson::kUTF32LE: return &transcode<rapidjson::UTF32LE<char32_t>>;
    case rapidjson::kUTF32BE: return &transcode<rapidjson::UTF32BE<char32_t>>;
    default: return &copy_utf8;
  }
}

}  // namespace

ByteSource bytes_of(std::string_view text) {
  return [text](char* into, size_t size, size_t offset) {
    return offset < text.size() ? text.copy(into, size, offset) : 0;
  };
}

LineReader::LineReader(ByteSource source, size_t longest_line)
    : source_(std::move(source)), longest_line_(longest_line), decode_(decoder_for(source_)) {}

std::optional<std::string_view> LineReader::next() {
  if (position_ == text_.size() && !refill()) return std::nullopt;
  if (std::exchange(after_return_, false) && text_[position_] == '\n') {
    if (++position_ == text_.size() && !refill()) return std::nullopt;
  }
  ++number_;
  size_t length = 0;
  while (true) {
    const std::string_view ahead = std::string_view(text_).substr(position_ + length);
    const std::string_view to_newline = ahead.substr(0, ahead.find('\n'));
    const size_t end = std::min(to_newline.find('\r'), to_newline.size());
    length += end;
    ended_ = end < ahead.size();
    if (length > longest_line_)
      throw Error("line {} is longer than {} KiB", number_, longest_line_ / 1024);
    if (ended_ || (position_ + length == text_.size() && !refill())) break;
  }
  std::string_view line = std::string_view(text_).substr(position_, length);
  position_ += length;
  if (ended_) after_return_ = text_[position_++] == '\r';
  // Files that were joined together have a byte-order mark where each began.
  while (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  return line;
}

bool LineReader::refill() {
  text_.erase(0, std::exchange(position_, 0));
  std::string block(kBlock, '\0');
  block.resize(source_(block.data(), block.size(), offset_));
  const size_t used = decode_(block, text_);
  offset_ += used;
  return used > 0;
}

std::string decode_text(std::string_view bytes, size_t longest_line) {
  LineReader lines(bytes_of(bytes), longest_line);
  std::string text;
  while (const auto line = lines.next()) text.append(*line).append("\n");
  return text;
}

}  // namespace wattmark
