// The few lines that show a run while it goes on.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "analysis/evidence.hpp"
#include "present/style.hpp"

namespace wattmark {

class LiveView : public JournalSink {
 public:
  explicit LiveView(RunHeader header) : evidence_(std::move(header)) {}

  void add_event(const Event& event) override;
  void add_gpu_reading(const Reading& reading) override;
  void add_cpu_reading(const Reading& reading) override { evidence_.add_cpu_reading(reading); }

  const Evidence& evidence() const { return evidence_; }

  /// At most `most` lines, each narrower than the style's width. `now` is on the journal's clock.
  std::vector<std::string> lines(Seconds now, const Style& style, size_t most) const;

 private:
  struct Recent {
    Reading latest;
    std::deque<Watts> power;
  };

  const Recent* if_fresh(int gpu, Seconds now) const;
  std::string headline(const Summary& run, Seconds now, const Style& style) const;
  std::string gpu_line(const GpuFacts& gpu, Seconds now, const Style& style) const;

  Evidence evidence_;
  std::map<int, Recent> recent_;
  std::string phase_;
};

}  // namespace wattmark
