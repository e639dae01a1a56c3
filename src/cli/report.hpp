#pragma once

#include <string>

#include "cli/accept.hpp"
#include "os/files.hpp"
#include "report/document.hpp"

namespace wattmark {

/// For `accept`: throws unless each --output is a page that can be written.
void check_report_files(const Settings& settings);

/// Throws unless each --output can be written. Call it before any long work.
void check_pages(const Settings& settings);
void write_pages(const Settings& settings, const Document& page);

/// Writes the sign-off report of the operand to each --output.
void write_sign_off(const Accepted& accepted, const Settings& settings);

/// The six panels of a run, finished or not. Throws if gnuplot fails.
std::string png_of_run(const Path& run);

}  // namespace wattmark
