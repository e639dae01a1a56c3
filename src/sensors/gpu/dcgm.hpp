// Tensor and floating-point activity on cards without GPM, from `dcgmi dmon`.
//
// DCGM numbers all of a node's GPUs, while NVML numbers only those of this job, so cards are first
// matched by UUID through `dcgmi discovery`.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "model/reading.hpp"
#include "os/descriptor.hpp"

namespace wattmark {

class Dcgm {
 public:
  /// May take 0.3 s, and calls `while_waiting` every few milliseconds of that.
  Dcgm(std::vector<std::string> uuids, Seconds interval,
       const std::function<void()>& while_waiting);
  Dcgm(const Dcgm&) = delete;
  Dcgm& operator=(const Dcgm&) = delete;
  ~Dcgm();

  /// Passes on the rows that have arrived, each with its card's position in `uuids`. Never blocks.
  void update(const std::function<void(size_t, const Reading&)>& take);

  /// Empty until dcgmi has failed for good.
  const std::string& failure() const { return failure_; }

 private:
  void start(std::vector<std::string> arguments);
  void stop();
  void start_monitoring();
  void on_end_of_output();
  void read_listing(std::string_view line);
  void read_row(std::string_view line, const std::function<void(size_t, const Reading&)>& take);

  std::vector<std::string> uuids_;
  Seconds interval_;
  int pid_ = -1;
  Descriptor output_;
  std::string unfinished_;
  bool is_listing_ = true;
  bool asks_for_fp64_ = true;
  int listed_id_ = -1;
  std::map<int, size_t> positions_;  ///< By DCGM's number.
  std::vector<std::optional<Channel>> columns_;
  std::string last_error_;
  std::string failure_;
};

}  // namespace wattmark
