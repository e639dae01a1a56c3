// A JSON document from the program, read by a parser of its own rather than through our types.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace wattmark::test {

class Result {
 public:
  /// Throws if the text is not one JSON document.
  explicit Result(const std::string& text);

  /// Paths are JSON pointers. These throw, with the document, if there is nothing there.
  double number(const std::string& path) const;
  std::string text(const std::string& path) const;
  size_t size(const std::string& path) const;
  bool has(const std::string& path) const;

  double value(const std::string& metric) const { return number("/metrics/" + metric + "/value"); }
  std::string source(const std::string& metric) const {
    return text("/metrics/" + metric + "/source");
  }
  bool is_partial(const std::string& metric) const {
    return has("/metrics/" + metric + "/partial");
  }

  /// The codes of "warnings" or "notes".
  std::vector<std::string> codes(const std::string& list = "warnings") const;
  /// The messages of the warnings and notes that have this code, joined.
  std::string message(const std::string& code) const;

 private:
  struct Document;
  std::shared_ptr<Document> document_;
};

}  // namespace wattmark::test
