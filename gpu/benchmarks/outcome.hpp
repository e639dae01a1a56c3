// What a benchmark found, device by device.
#pragma once

#include <string>
#include <vector>

#include "device/backends.hpp"
#include "model/event.hpp"

namespace wattmark::gpu {

/// How the devices' figures make the machine's.
enum class Across { sum, mean, most, least, none };

struct Kind {
  std::string name;
  std::string unit;
  Better better = Better::neither;
  Across across = Across::mean;
  bool is_diagnostic = false;  ///< Given even if the benchmark fails.
};

struct Figure {
  Kind kind;
  std::optional<double> value;
  std::string reason;
};

/// Only one thread at a time works on a device, and so on this.
struct Member {
  std::unique_ptr<Device> device;
  std::vector<Figure> figures;
  std::string failure;

  void add(Kind kind, double value) { figures.push_back({std::move(kind), value}); }
  void skip(Kind kind, std::string reason) {
    figures.push_back({std::move(kind), std::nullopt, std::move(reason)});
  }
  std::optional<double> value_of(std::string_view name) const;
};

struct Outcome {
  std::string benchmark;
  std::vector<Member> members;
  std::vector<std::string> headline;  ///< Those that no device has are dropped.
  Named<std::string> parameters;
  Diagnostics diagnostics;
  std::string missing_gpus;  ///< Which of those that were asked for cannot be used, and why.

  std::vector<Obstacle> obstacles;

  /// Gives the first of `names` that every device has under the name `as` too, and heads the
  /// headline with it and the rest. Returns that first.
  std::string lead_with(const std::string& as, const std::vector<std::string>& names);
  /// Empty if every device did its work and got it right.
  std::string failure() const;
};

/// With no speeds if it failed. formats/wattmark_gpu.cpp reads it.
std::string to_json(const Outcome& outcome);

}  // namespace wattmark::gpu
