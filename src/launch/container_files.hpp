#pragma once

#include "model/diagnostic.hpp"
#include "os/files.hpp"

namespace wattmark {

/// Makes what came out of a container safe to read and to copy. A link that could lead out of the
/// folder becomes a text file, NAME.link, that holds its target; devices and pipes are dropped; the
/// rest loses any set-user bit and becomes the user's to read and remove. Returns a note, if any.
Diagnostics sanitise_files(const Path& folder);

}  // namespace wattmark
