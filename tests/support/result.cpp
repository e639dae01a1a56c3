#include "support/result.hpp"

#include <sstream>
#include <stdexcept>
#include <utility>

#include "model/utf8.hpp"
#include "store/json_document.hpp"

namespace wattmark::test {

struct Result::Document {
  explicit Document(const std::string& written) : text(written), tree(written) {
    if (!tree.is_valid()) throw std::runtime_error("not JSON: " + text.substr(0, 6000));
    for (std::string_view rest = text; !rest.empty();) {
      const Character next = first_character(rest);
      if (next.point == kReplacementCharacter && next.size == 1)
        throw std::runtime_error("not UTF-8: " + text.substr(0, 6000));
      rest.remove_prefix(next.size);
    }
  }

  const json::Value* find(const std::string& path) const {
    const json::Value* value = &tree.root();
    std::istringstream steps(path.empty() ? "" : path.substr(1));
    for (std::string step; std::getline(steps, step, '/');) {
      const json::Value& parent = *std::exchange(value, nullptr);
      const bool is_array = parent.kind == json::Value::Kind::array;
      for (size_t i = 0; i < parent.children.size(); ++i) {
        if (is_array ? std::to_string(i) == step : parent.children[i].key == step)
          value = &parent.children[i];
      }
      if (value == nullptr) break;
    }
    return value;
  }

  const json::Value& at(const std::string& path) const {
    if (const json::Value* value = find(path)) return *value;
    throw std::runtime_error("no " + path + " in " + text.substr(0, 6000));
  }

  std::string text;
  json::Tree tree;
};

Result::Result(const std::string& text) : document_(std::make_shared<Document>(text)) {}

double Result::number(const std::string& path) const {
  return json::number_of(document_->at(path));
}

std::string Result::text(const std::string& path) const {
  return std::string(json::text_of(document_->at(path)));
}

size_t Result::size(const std::string& path) const {
  return document_->at(path).children.size();
}

bool Result::has(const std::string& path) const {
  return document_->find(path) != nullptr;
}

std::vector<std::string> Result::codes(const std::string& list) const {
  std::vector<std::string> codes;
  for (const json::Value& remark : document_->at("/" + list).children)
    codes.emplace_back(json::text_of(json::member(remark, "code")));
  return codes;
}

std::string Result::message(const std::string& code) const {
  std::string messages;
  for (const char* list : {"/warnings", "/notes"}) {
    for (const json::Value& remark : document_->at(list).children) {
      if (json::text_of(json::member(remark, "code")) == code)
        messages += json::text_of(json::member(remark, "message"));
    }
  }
  return messages;
}

}  // namespace wattmark::test
