// A benchmark as data. docs/manifests.md describes each key.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/parameter.hpp"
#include "model/run.hpp"
#include "os/files.hpp"

namespace wattmark {

struct MetricRule : MetricPattern {
  std::string take = "last";
  double scale = 1;
  MetricRole role = MetricRole::unstated;
};

struct PhaseRule {
  std::string name;
  std::string regex;
  bool is_end = false;  ///< The line ends the phase, and its first group is the phase's seconds.
};

struct TrialRule {
  int least = 3;
  int most = 10;
  Seconds budget{60};
  double precision = 0.01;  ///< Half of the 95% interval, over the mean.
};

struct Manifest {
  std::string file;
  Path folder;
  std::string name;
  std::string purpose;
  std::string duration;
  std::string install;
  bool is_standard = false;
  std::vector<std::string> tools;
  std::string image;
  std::string step;
  std::vector<Parameter> parameters;
  std::vector<std::string> command;
  std::vector<std::string> version_command;
  std::string old_version;
  std::vector<std::string> old_command;
  BenchmarkTraits traits;
  std::optional<ServiceCommand> service;
  std::optional<ServiceCommand> server;  ///< What the other node of a pair runs.
  std::string reader;
  std::vector<MetricRule> metrics;
  std::vector<std::string> headline;
  std::vector<PhaseRule> phases;
  std::vector<Efficiency> efficiencies;
  std::string retry_when;
  TrialRule trials;
  Seconds timeout{3600};

  const Parameter* parameter(std::string_view wanted) const;
};

/// Throws, naming the file, the line and the key.
Manifest parse_manifest(std::string_view bytes, const std::string& file);

bool has_placeholder(const std::string& text, const std::string& name);

/// Replaces each {name} with its value, which is not itself searched for placeholders. Other
/// braces, and those after a '$', are plain text.
std::string fill_placeholders(const std::string& text, const Named<std::string>& values);

}  // namespace wattmark
