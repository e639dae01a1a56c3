// What the coordinator and a node's agent say over one ssh or srun connection.
//
// A message is a line of percent-encoded fields after a mark. So nothing in it is ever read by a
// shell, srun's line buffering does no harm, and a login banner is ignored.
//
//   To the agent    node NAME | set VARIABLE VALUE | manifest PATH TEXT | run FOLDER ARGUMENT...
//                   serve PORT ADDRESS | release STATUS | stop
//   From the agent  need ARCHITECTURE (from the shell, before there is an agent) | hello VERSION
//                   alive | said LINE | file PATH OFFSET BYTES | done STATUS LAST-ERROR
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wattmark {

using Message = std::vector<std::string>;

inline constexpr std::string_view kWireMark = "@wattmark";

/// Empty if there is no such field.
inline std::string field_of(const Message& message, size_t position) {
  return position < message.size() ? message[position] : "";
}

std::string encoded(const Message& message);

class Inbox {
 public:
  /// Reads whatever has arrived. False once the other end has closed.
  bool fill(int descriptor);
  /// It has at least one field.
  std::optional<Message> next();

 private:
  std::string bytes_;
  size_t taken_ = 0;
};

}  // namespace wattmark
