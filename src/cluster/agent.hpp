#pragma once

#include "os/files.hpp"

namespace wattmark {

/// A node's end of the connection, on standard input and output. It runs wattmark in a new folder
/// under `parent`, and sends the results back as they grow, so that a node that dies or a job that
/// is cancelled loses seconds at most. When the connection closes it ends whatever it started.
int serve_as_agent(const Path& parent);

}  // namespace wattmark
