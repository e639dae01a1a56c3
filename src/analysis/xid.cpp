#include "analysis/xid.hpp"

namespace wattmark {

XidMeaning meaning_of_xid(int xid) {
  constexpr std::string_view kReset = "Ask an administrator to reset the GPU, then run again.";
  switch (xid) {
    case 43:
    case 45:
    case 154: return {0, "clean-up after another event", "Look in the kernel log for the cause."};
    case 13:
    case 31:
    case 32:
    case 68:
    case 69: return {1, "usually a bug in the application", "Check the job, then run it again."};
    case 8:
    case 109: return {2, "the GPU stopped processing", "Run again; reset the GPU if it recurs."};
    case 63:
    case 92:
    case 94: return {3, "a memory error that was contained", "Run again, and watch this card."};
    case 74: return {4, "an NVLink error", "Ask an administrator to check the links."};
    case 62:
    case 119:
    case 120:
    case 143: return {5, "a firmware fault", kReset};
    case 48:
    case 64:
    case 95:
    case 140: return {6, "a memory error that was not corrected", kReset};
    case 79: return {7, "the GPU fell off the bus", "Ask an administrator to restart the machine."};
    default: return {2, "an error that wattmark does not know", "Look it up in NVIDIA's Xid list."};
  }
}

}  // namespace wattmark
