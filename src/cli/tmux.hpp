// The caller's side of --tmux.
#pragma once

#include "cli/settings.hpp"

namespace wattmark {

/// Whether this command is still to be moved into tmux. Throws on --detach alone.
bool wants_tmux(const Settings& settings);

/// Runs this command again in tmux, shows its output unless detached, and returns its exit status.
int run_in_tmux(const Settings& settings, const std::string& label, bool is_quiet);

}  // namespace wattmark
