// Keeps the points of one of the job's figures within a bounded rate, and loses no peak.
//
// The first few thousand are all kept, however fast they come, and so are three a second after
// that. Beyond that rate, each second keeps its lowest, its highest and its last.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/event.hpp"

namespace wattmark {

class SeriesThinner {
 public:
  explicit SeriesThinner(std::string name) : name_(std::move(name)) {}

  /// These two add the points that are ready to `ready`.
  void add(Seconds time, double value, std::vector<Event>& ready);
  void flush(std::vector<Event>& ready);

  /// When to call `flush`. Nothing if no point is held back.
  std::optional<Seconds> due() const;

 private:
  static constexpr double kBurst = 2000;

  struct Value {
    Seconds time;
    double value = 0;
    double number = 0;  ///< Its place in the window, from 1.
  };
  struct Window {
    Seconds began;
    Value least;
    Value most;
    Value last;
  };

  std::string name_;
  double allowance_ = kBurst;  ///< Of points.
  Seconds latest_;
  std::optional<Window> window_;
};

}  // namespace wattmark
