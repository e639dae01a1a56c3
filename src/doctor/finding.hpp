#pragma once

#include <string>
#include <vector>

#include "model/summary.hpp"
#include "os/files.hpp"

namespace wattmark {

struct Finding {
  /// A problem spoils a benchmark. Advice is worth taking, and does not.
  enum class Level { fine, advice, problem };
  Level level = Level::fine;
  std::string check;
  std::string message;
  std::string remedy;
};

inline constexpr std::array kLevelNames{"fine", "advice", "problem"};

using Findings = std::vector<Finding>;

/// `rest` is a run that measured this whole machine doing nothing for a second.
Findings check_host(const Summary& rest);
/// `gpu_request` is the `--gpus` that selected its cards.
Findings check_gpus(const Summary& rest, const Path& sysfs, std::string_view gpu_request);
/// The part of `check_gpus` that starts CUDA on the NVIDIA cards.
Findings check_cuda(const Summary& rest, std::string_view gpu_request);

/// Against the built-in table, or the one in `table`. `month` is the present, as 2026-12.
Findings check_driver(const Summary& rest, const Path& table, const std::string& month);

/// A specification that this machine meets, as YAML.
std::string specification_of(const Summary& rest);
/// Throws, naming the line, if the file is not one.
Findings check_specification(const Summary& rest, const Path& file);

}  // namespace wattmark
