// The few lines that show a run while it goes on.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "analysis/run_accumulator.hpp"
#include "present/style.hpp"

namespace wattmark {

class LiveView : public ReadingFollower {
 public:
  using ReadingFollower::ReadingFollower;

  void add_event(const Event& event) override;

  /// Each line is narrower than the style's width. `now` is on the journal's clock.
  std::vector<std::string> lines(Seconds now, const Style& style, size_t max_lines) const;

 private:
  struct Recent {
    Reading latest;
    std::deque<Watts> power;
  };

  void show(const ShownReading& row) override;
  const Recent* recent_unless_stale(int gpu, Seconds now) const;
  std::string headline(const Summary& run, Seconds now, const Style& style) const;
  std::string gpu_line(const GpuFacts& gpu, Seconds now, const Style& style) const;

  std::map<int, Recent> recent_;
  std::string phase_;
};

}  // namespace wattmark
