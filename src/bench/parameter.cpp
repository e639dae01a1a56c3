#include "bench/parameter.hpp"

#include <cmath>

#include "formats/pattern.hpp"
#include "model/error.hpp"
#include "model/lists.hpp"
#include "os/files.hpp"
#include "sensors/host/host.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

std::string whole_number(const std::string& text, int least) {
  if (text == "cpus") return std::to_string(usable_cpus());
  if (text == "cores") return std::to_string(usable_cores());
  const std::optional<int> number = parse_count(text);
  if (!number || *number < least)
    throw Error("'{}' is not a whole number of {} or more", text, least);
  return std::to_string(*number);
}

std::string existing_path(const std::string& text, std::filesystem::file_type wanted) {
  using Type = std::filesystem::file_type;
  std::error_code failure;
  const Path path = std::filesystem::canonical(text, failure);
  if (failure) throw Error("cannot find '{}': {}", text, failure.message());
  const Type type = std::filesystem::status(path, failure).type();
  if (type == Type::block || type == Type::character) {
    throw Error(
        "{} is a device, and wattmark never opens one. Give a folder where its file system is "
        "mounted",
        text);
  }
  if (type != wanted)
    throw Error("{} is not a {}", text, wanted == Type::directory ? "folder" : "file");
  return (wanted == Type::directory ? path : std::filesystem::absolute(text)).string();
}

}  // namespace

std::vector<std::string> Parameter::types() {
  return {"integer", "count", "number", "size",   "duration", "boolean", "choice",
          "text",    "host",  "file",   "folder", "hosts",    "time"};
}

std::string Parameter::checked(const std::string& text) const {
  if (type == "integer" || type == "count") return whole_number(text, type == "count" ? 0 : 1);
  if (type == "file") return existing_path(text, std::filesystem::file_type::regular);
  if (type == "folder") return existing_path(text, std::filesystem::file_type::directory);
  if (type == "boolean") return parse_switch(text) ? "true" : "false";
  if (type == "number" && !parse_number(text)) throw Error("'{}' is not a number", text);
  if (type == "size") {
    const std::optional<double> bytes = parse_size(text);
    if (!(bytes >= 1.0)) throw Error("'{}' is not a size such as 4k, 16M or 1G", text);
    return strf("{:.0f}", *bytes);
  }
  if (type == "time") {
    // Other tools take limits in milliseconds, and 500 s would let everything pass.
    if (parse_number(text) >= 10.0) throw Error("'{0}' is unclear. Write {0}ms or {0}s", text);
    return strf("{}", parse_duration(text).value);
  }
  if (type == "duration") {
    const double seconds = parse_duration(text).value;
    if (seconds < 1 || seconds != std::floor(seconds))
      throw Error("'{}' is not a whole number of seconds", text);
    return strf("{:.0f}", seconds);
  }
  if (type == "choice" && !is_in(text, choices))
    throw Error("'{}' is not one of {}", text, join(choices, ", "));
  if (type == "host" && !find_in(text, R"(\A[\w.:%][\w.:%-]*\z)"))
    throw Error("'{}' is not a host name or an address", text);
  if (type == "hosts") {
    for (const std::string_view host : split(text, ','))
      Parameter{.type = "host"}.checked(std::string(host));
  }
  return text;
}

}  // namespace wattmark
