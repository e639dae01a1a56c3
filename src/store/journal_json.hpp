// run.json and the lines of the event files.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/event.hpp"
#include "model/run.hpp"

namespace wattmark {

std::string to_json(const RunHeader& header);

/// Throws if it is damaged or of a newer format.
RunHeader header_from_json(std::string_view text);

/// One line, with its newline.
std::string to_json(const Event& event);

/// Split over several events if there are many slots, so that no line is too long to read back.
std::string to_json_lines(const GridRead& read);

/// Nothing for a kind of event that a later release added. Throws if the line is damaged.
std::optional<Event> event_from_json(std::string_view line);

}  // namespace wattmark
