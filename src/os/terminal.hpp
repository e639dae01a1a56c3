#pragma once

#include <optional>

#include "os/descriptor.hpp"

namespace wattmark {

struct TerminalSize {
  int rows = 0;
  int columns = 0;

  bool operator==(const TerminalSize&) const = default;
};

bool is_terminal(int descriptor);

/// Nothing for a file, a pipe, or a terminal that does not know its size.
std::optional<TerminalSize> terminal_size(int descriptor);
void set_terminal_size(int descriptor, TerminalSize size);

/// False while a shell has put us in the background.
bool is_in_foreground(int terminal);

bool is_same_terminal(int first, int second);

/// A pseudo-terminal with the modes and size of `like`, whose output reaches us unchanged.
/// Nothing if the system has none to give.
std::optional<Ends> make_pseudo_terminal(int like);

}  // namespace wattmark
