// A run's readings, thinned for drawing in memory that does not grow with its length.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "analysis/run_accumulator.hpp"

namespace wattmark {

struct Point {
  double x = 0;
  std::optional<double> y;  ///< Nothing breaks the line.
};

/// Keeps the lowest and the highest point of each bucket of time, so no peak is lost.
class Trace {
 public:
  explicit Trace(Seconds bucket) : bucket_(bucket) {}

  /// A point at the time of an earlier one is left out, unless `may_share_time`.
  void add(Seconds time, double value, bool follows_gap = false, bool may_share_time = false);
  bool empty() const { return buckets_.empty(); }
  std::vector<Point> points() const;

 private:
  struct Bucket {
    double index = 0;
    Point least;
    Point most;
    bool follows_gap = false;
    bool rises = true;  ///< The lowest came first.
  };

  Seconds bucket_;
  std::vector<Bucket> buckets_;
};

/// Joins stretches that are closer than a bucket.
class Stretches {
 public:
  explicit Stretches(Seconds bucket) : bucket_(bucket) {}

  void add(Seconds begin, Seconds end);
  std::vector<Period> all() const;

 private:
  Seconds bucket_;
  std::map<double, Period> by_bucket_;
};

class Traces : public ReadingFollower {
 public:
  /// `length` is the run's. Each trace has at most two points in each of `buckets`.
  Traces(RunHeader header, Seconds length, size_t buckets);

  void add_event(const Event& event) override;

 private:
  Seconds bucket_;

 public:
  std::map<Channel, Named<Trace>> devices;  ///< By the id of each.
  std::map<Channel, Trace> job;  ///< Its memory, and the rates of its totals, such as CPU time.
  Named<Trace> series;
  Trace host_cpus{bucket_};
  /// These three are by the id of each device.
  std::map<std::string, Stretches> slowed;  ///< By heat, the brake or the hardware.
  std::map<std::string, Stretches> capped;
  std::map<std::string, Stretches> gaps;
  std::vector<std::pair<Seconds, std::string>> trial_starts;

  /// Where phases are too short to draw, the one with the most time stands for its neighbours.
  Named<Period> phases() const;

 private:
  void show(const ShownReading& shown) override;
  /// Returns whether there was a gap before it.
  bool add_gpu(const std::string& id, const Reading& reading);
  void add_throttling(const std::string& id, const Reading& before, const Reading& reading);
  Stretches& of(std::map<std::string, Stretches>& all, const std::string& id) const {
    return all.try_emplace(id, bucket_).first->second;
  }
  Trace& of(Named<Trace>& all, const std::string& name) const;
  void add_host(const Reading& reading);

  std::map<int, Reading> latest_gpu_;
  std::optional<Reading> latest_busy_;
};

}  // namespace wattmark
