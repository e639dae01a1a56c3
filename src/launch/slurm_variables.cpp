#include "launch/slurm_variables.hpp"

#include "formats/pattern.hpp"
#include "os/environment.hpp"
#include "sensors/host/host.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

std::string slurm_text_or(const char* name, const std::string& otherwise) {
  const std::string text = slurm_text(name);
  return text.empty() ? otherwise : text;
}

std::optional<std::string> value_of_placeholder(char letter) {
  switch (letter) {
    case 'j': return slurm_text("SLURM_JOB_ID");
    case 'A': return slurm_text_or("SLURM_ARRAY_JOB_ID", slurm_text("SLURM_JOB_ID"));
    // Slurm's own number for "none", so that the name matches that of the job's output file.
    case 'a': return slurm_text_or("SLURM_ARRAY_TASK_ID", "4294967294");
    case 'N': return slurm_node_name();
    case 't': return slurm_text_or("SLURM_PROCID", "0");
    default: return std::nullopt;
  }
}

}  // namespace

std::string slurm_text(const char* name) {
  return environment_variable(name).value_or("");
}

std::optional<int> slurm_count(const char* name) {
  const std::optional<int> count = parse_count(slurm_text(name));
  return count > 0 ? count : std::nullopt;
}

std::vector<int> counts_by_node(std::string_view text) {
  constexpr size_t kMostNodes = size_t{1} << 20;
  std::vector<int> counts;
  for (const std::string_view part : split(text, ',')) {
    const Match match = find_in(part, R"(\A(\d{1,6})(?:\(x(\d{1,6})\))?\z)");
    if (!match || counts.size() > kMostNodes) return {};
    counts.resize(counts.size() + parse_count(match.groups[2]).value_or(1),
                  parse_count(match.groups[1]).value_or(0));
  }
  return counts;
}

std::string slurm_node_name() {
  const std::string host = host_name();
  return slurm_text_or("SLURMD_NODENAME", host.substr(0, host.find('.')));
}

std::string with_slurm_names(std::string_view pattern) {
  if (slurm_text("SLURM_JOB_ID").empty()) return std::string(pattern);
  std::string text;
  for (size_t i = 0; i < pattern.size(); ++i) {
    const std::optional<std::string> value = pattern[i] == '%' && i + 1 < pattern.size()
                                                 ? value_of_placeholder(pattern[i + 1])
                                                 : std::nullopt;
    text += value.value_or(std::string(1, pattern[i]));
    if (value) ++i;
  }
  return text;
}

}  // namespace wattmark
