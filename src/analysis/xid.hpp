// NVIDIA's Xid error codes, grouped after its catalogue at docs.nvidia.com/deploy/xid-errors.
#pragma once

#include <string_view>

namespace wattmark {

struct XidMeaning {
  int severity = 0;  ///< Higher is worse.
  std::string_view meaning;
  std::string_view remedy;
  bool is_job_error = false;  ///< The job caused it, and the card is fit for the next one.
};

XidMeaning meaning_of_xid(int xid);

}  // namespace wattmark
