#include "model/utf8.hpp"

#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

namespace wattmark {

Character first_character(std::string_view text) {
  rapidjson::MemoryStream bytes(text.data(), text.size());
  unsigned point = 0;
  if (!rapidjson::UTF8<>::Decode(bytes, &point)) return {kReplacementCharacter, 1};
  return {point, bytes.Tell()};
}

}  // namespace wattmark
