// Opening a page in Chromium, through inspect.js.
#pragma once

#include <cstdlib>

#include "support/locations.hpp"
#include "support/sandbox.hpp"

namespace wattmark::test {

/// The script that inspects NAME.html and prints NAME.pdf. WATTMARK_SCREENSHOTS names a folder to
/// keep that and its pictures in.
inline std::string inspection_of(const std::string& name, const std::string& further = "") {
  const char* kept = std::getenv("WATTMARK_SCREENSHOTS");
  return strf(
      "node '{0}/tests/report/inspect.js' {1}.html {1} {3} && {{ cp {1}-*.png {1}.pdf '{2}' "
      "2>/dev/null || true; }}",
      source_folder(), name, kept != nullptr ? kept : ".", further);
}

/// What it saw, after the checks that every page must pass.
inline Result checked_inspection(const Finished& finished) {
  EXPECT_EQ(finished.status, 0) << finished.errors;
  Result seen(finished.output);
  EXPECT_EQ(seen.size("/problems"), 0) << finished.output;
  EXPECT_EQ(seen.size("/requests"), 0) << finished.output;
  EXPECT_LE(seen.number("/phone/width"), 375);
  EXPECT_GE(seen.number("/phone/smallestFont"), 10);
  EXPECT_GT(seen.number("/brightness/light"), 200);
  EXPECT_LT(seen.number("/brightness/dark"), 50);
  EXPECT_GT(seen.number("/brightness/print"), 200);
  return seen;
}

}  // namespace wattmark::test
