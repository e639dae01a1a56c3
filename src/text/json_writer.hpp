// The layout of wattmark's JSON: a line for each entry down to some depth, and one line below that.
// Libraries indent everything or nothing, and do not escape characters that act on a terminal.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "text/json_reader.hpp"

namespace wattmark {

using TextSink = std::function<void(std::string_view)>;

class JsonWriter {
 public:
  /// Entries nested no deeper than `line_depth` each get a line. 0 gives one line in all.
  /// With `sink`, a long document goes there piece by piece, and `finish` returns only its end.
  explicit JsonWriter(int line_depth, TextSink sink = {})
      : line_depth_(line_depth), sink_(std::move(sink)) {}

  void open(char bracket);
  void close(char bracket);
  void key(std::string_view name);
  /// Bytes that are not UTF-8 become U+FFFD.
  void text(std::string_view value);
  /// null if it is not finite.
  void number(double value);
  void truth(bool value);
  void copy(const json::Value& value);

  /// The document and a newline.
  std::string finish() { return std::move(out_ += '\n'); }

 private:
  void begin_value();
  void new_line();

  std::string out_;
  int line_depth_;
  TextSink sink_;
  int depth_ = 0;
  bool is_first_ = true;
  bool follows_key_ = false;
};

}  // namespace wattmark
