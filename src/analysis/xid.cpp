#include "analysis/xid.hpp"

namespace wattmark {

XidMeaning meaning_of_xid(int xid) {
  constexpr std::string_view kReset = "Ask an administrator to reset the GPU, then run again.";
  constexpr std::string_view kDebug =
      "Check the job, as with compute-sanitizer. Suspect the card only if other jobs fail on it.";
  switch (xid) {
    // NVIDIA's Kubernetes device plugin leaves a card in service after these six.
    case 43:
    case 45: return {0, "clean-up after a job failed or was killed", kDebug, true};
    case 13:
    case 31:
    case 68: return {1, "usually a bug in the application", kDebug, true};
    case 109:
      return {1, "the job's kernel would not yield the GPU",
              "Check the job. If other jobs fail on this card too, have it reset.", true};

    case 32:
    case 69: return {2, "the GPU got a bad command", "Run again; reset the GPU if it recurs."};
    case 8: return {2, "the GPU stopped processing", "Run again; reset the GPU if it recurs."};
    case 63:
    case 92:
    case 94: return {3, "a memory error that was contained", "Run again, and watch this card."};
    case 74:
    case 144:
    case 145:
    case 146:
    case 147:
    case 148:
    case 149:
    case 150: return {4, "an NVLink error", "Ask an administrator to check the links."};
    // It follows another Xid. One that calls for a reset itself says more, so it ranks higher.
    case 154:
      return {5, "the driver asks for a reset or a reboot",
              "nvidia-smi -q shows which, as its recovery action. Ask an administrator to do it."};
    case 46:
    case 110:
    case 136:
    case 155:
    case 156:
    case 158: return {6, "a fault that only a reset clears", kReset};
    case 62:
    case 119:
    case 120:
    case 143: return {6, "a firmware fault", kReset};
    case 48:
    case 64:
    case 95:
    case 140: return {7, "a memory error that was not corrected", kReset};
    case 79: return {8, "the GPU fell off the bus", "Ask an administrator to restart the machine."};
    default: return {2, "an error that wattmark does not know", "Look it up in NVIDIA's Xid list."};
  }
}

}  // namespace wattmark
