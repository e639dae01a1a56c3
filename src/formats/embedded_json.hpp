// Finds a tool's JSON in saved output, which may also hold prompts, log lines and other documents,
// and may stop anywhere.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/record.hpp"

namespace wattmark {

struct EmbeddedJson {
  Record record;  ///< As much as can be read. It does not exist if nothing can.
  std::string_view text;
  std::string damage;  ///< Such as "the JSON at line 7 is cut short". Empty if it is whole.
};

/// Every object in a text, and every object of a list of them, that holds `signature`. Of a damaged
/// object, the record has the whole entries of the first of its `lists`, and what comes before it.
std::vector<EmbeddedJson> find_json(std::string_view text, std::string_view signature,
                                    const std::vector<std::string_view>& lists = {});

/// The same, but throws if one is cut short or damaged.
std::vector<Record> json_objects_in(std::string_view text, std::string_view signature);

}  // namespace wattmark
