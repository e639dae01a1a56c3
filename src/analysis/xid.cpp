#include "analysis/xid.hpp"

#include "model/lists.hpp"

namespace wattmark {

XidMeaning meaning_of_xid(int xid) {
  constexpr std::string_view kReset = "Ask an administrator to reset the GPU, then run again.";
  constexpr std::string_view kRetry = "Run again; reset the GPU if it recurs.";
  constexpr std::string_view kDebug =
      "Check the job, as with compute-sanitizer. Suspect the card only if other jobs fail on it.";
  static const std::vector<std::pair<std::vector<int>, XidMeaning>> kGroups{
      // NVIDIA's Kubernetes device plugin leaves a card in service after these six.
      {{43, 45}, {0, "clean-up after a job failed or was killed", kDebug, true}},
      {{13, 31, 68}, {1, "usually a bug in the application", kDebug, true}},
      {{109},
       {1, "the job's kernel would not yield the GPU",
        "Check the job. If other jobs fail on this card too, have it reset.", true}},

      {{32, 69}, {2, "the GPU got a bad command", kRetry}},
      {{8}, {2, "the GPU stopped processing", kRetry}},
      {{63, 92, 94}, {3, "a memory error that was contained", "Run again, and watch this card."}},
      {{74, 144, 145, 146, 147, 148, 149, 150},
       {4, "an NVLink error", "Ask an administrator to check the links."}},
      // It follows another Xid. One that calls for a reset itself says more, so it ranks higher.
      {{154},
       {5, "the driver asks for a reset or a reboot",
        "nvidia-smi -q shows which, as its recovery action. Ask an administrator to do it."}},
      {{46, 110, 136, 155, 156, 158}, {6, "a fault that only a reset clears", kReset}},
      {{62, 119, 120, 143}, {6, "a firmware fault", kReset}},
      {{48, 64, 95, 140}, {7, "a memory error that was not corrected", kReset}},
      {{79}, {8, "the GPU fell off the bus", "Ask an administrator to restart the machine."}},
  };
  for (const auto& [xids, meaning] : kGroups) {
    if (is_in(xid, xids)) return meaning;
  }
  return {2, "an error that wattmark does not know", "Look it up in NVIDIA's Xid list."};
}

}  // namespace wattmark
