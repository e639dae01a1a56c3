#include "support/result.hpp"

#include <nlohmann/json.hpp>
#include <stdexcept>

namespace wattmark::test {

struct Result::Document {
  std::string text;
  nlohmann::json root;

  const nlohmann::json& at(const std::string& path) const {
    const nlohmann::json::json_pointer pointer(path);
    if (!root.contains(pointer))
      throw std::runtime_error("no " + path + " in " + text.substr(0, 6000));
    return root.at(pointer);
  }
};

Result::Result(const std::string& text)
    : document_(std::make_shared<Document>(Document{text, nlohmann::json::parse(text)})) {}

double Result::number(const std::string& path) const {
  return document_->at(path).get<double>();
}

std::string Result::text(const std::string& path) const {
  return document_->at(path).get<std::string>();
}

size_t Result::size(const std::string& path) const {
  return document_->at(path).size();
}

bool Result::has(const std::string& path) const {
  return document_->root.contains(nlohmann::json::json_pointer(path));
}

std::vector<std::string> Result::codes(const std::string& list) const {
  std::vector<std::string> codes;
  for (const auto& remark : document_->at("/" + list)) codes.push_back(remark.at("code"));
  return codes;
}

std::string Result::message(const std::string& code) const {
  std::string messages;
  for (const char* list : {"/warnings", "/notes"}) {
    for (const auto& remark : document_->at(list)) {
      if (remark.at("code") == code) messages += remark.at("message").get<std::string>();
    }
  }
  return messages;
}

}  // namespace wattmark::test
