// The caller's side of --tmux.
#pragma once

#include "cli/command.hpp"

namespace wattmark {

/// Whether this command is still to be moved into tmux. Throws on --detach alone.
bool wants_tmux(const Arguments& arguments);

/// Does so, shows what it prints unless it is detached, and returns its exit status.
int run_in_tmux(const Arguments& arguments, const std::string& label, bool is_quiet);

}  // namespace wattmark
