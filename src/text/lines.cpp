#include "text/lines.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "model/error.hpp"

namespace wattmark {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr size_t kBlock = size_t{1} << 16;

void append_utf8(std::string& text, char32_t point) {
  constexpr std::array<unsigned, 4> kLead = {0x00, 0xC0, 0xE0, 0xF0};
  const int more = (point >= 0x80 ? 1 : 0) + (point >= 0x800 ? 1 : 0) + (point >= 0x10000 ? 1 : 0);
  text += static_cast<char>(kLead.at(more) | (point >> (6 * more)));
  for (int i = more - 1; i >= 0; --i) text += static_cast<char>(0x80 | ((point >> (6 * i)) & 0x3F));
}

}  // namespace

ByteSource bytes_of(std::string_view text) {
  return [text](char* into, size_t size, size_t offset) {
    return offset < text.size() ? text.copy(into, size, offset) : 0;
  };
}

LineReader::LineReader(ByteSource source, size_t longest_line)
    : source_(std::move(source)), longest_line_(longest_line) {
  std::array<char, 4> storage{};
  const std::string_view start(storage.data(), source_(storage.data(), storage.size(), 0));
  // Without a mark, UTF-16 shows in the NULs between ASCII letters.
  const auto has_nuls_at = [&](size_t i) {
    return start.size() == 4 && start[i] == 0 && start[i + 2] == 0 && start[1 - i] != 0;
  };
  if (start.starts_with("\xFF\xFE") || has_nuls_at(1)) encoding_ = Encoding::utf16_little;
  if (start.starts_with("\xFE\xFF") || has_nuls_at(0)) encoding_ = Encoding::utf16_big;
}

std::optional<std::string_view> LineReader::next() {
  if (position_ == text_.size() && !refill()) return std::nullopt;
  if (std::exchange(after_return_, false) && text_[position_] == '\n') {
    if (++position_ == text_.size() && !refill()) return std::nullopt;
  }
  ++number_;
  size_t length = 0;
  while (true) {
    // memchr is quick but seeks one byte, and the window bounds its search for one that never
    // comes.
    const std::string_view window = std::string_view(text_).substr(position_ + length, 256);
    const std::string_view ahead = window.substr(0, window.find('\n'));
    const size_t end = std::min(ahead.find('\r'), ahead.size());
    length += end;
    ended_ = end < window.size();
    if (length > longest_line_)
      throw Error("line {} is longer than {} KiB", number_, longest_line_ / 1024);
    if (ended_ || (position_ + length == text_.size() && !refill())) break;
  }
  std::string_view line = std::string_view(text_).substr(position_, length);
  position_ += length;
  if (ended_) after_return_ = text_[position_++] == '\r';
  // Files that were joined together have a mark at each seam.
  while (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  return line;
}

bool LineReader::refill() {
  text_.erase(0, std::exchange(position_, 0));
  const size_t kept = text_.size();
  while (text_.size() == kept) {
    std::string block(kBlock, '\0');
    block.resize(source_(block.data(), block.size(), offset_));
    if (encoding_ != Encoding::utf8) block.resize(block.size() / 2 * 2);
    if (block.empty()) return false;
    offset_ += block.size();
    if (encoding_ == Encoding::utf8) {
      text_ += block;
    } else {
      append_utf16(block);
    }
  }
  return true;
}

void LineReader::append_utf16(std::string_view bytes) {
  const size_t low = encoding_ == Encoding::utf16_little ? 0 : 1;
  for (size_t i = 0; i < bytes.size(); i += 2) {
    const char32_t unit = static_cast<unsigned char>(bytes[i + low]) +
                          256U * static_cast<unsigned char>(bytes[i + 1 - low]);
    const char32_t high = std::exchange(high_surrogate_, 0);
    if (unit < 0xD800 || unit > 0xDFFF) {
      append_utf8(text_, unit);
    } else if (unit < 0xDC00) {
      high_surrogate_ = unit;
    } else {
      append_utf8(text_, high != 0 ? 0x10000 + ((high - 0xD800) << 10) + (unit - 0xDC00) : 0xFFFD);
    }
  }
}

std::string decode_text(std::string_view bytes, size_t longest_line) {
  LineReader lines(bytes_of(bytes), longest_line);
  std::string text;
  while (const auto line = lines.next()) text.append(*line).append("\n");
  return text;
}

}  // namespace wattmark
