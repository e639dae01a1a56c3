#include "formats/metrics_yml.hpp"

#include <algorithm>
#include <map>

#include "formats/yaml_mapping.hpp"
#include "model/strf.hpp"
#include "text/numbers.hpp"

namespace wattmark {

std::vector<Reported> read_metrics_yml(std::string_view bytes) {
  const std::vector<YamlEntry> entries = read_yaml_mapping(bytes, "metrics.yml");
  const bool has_time =
      std::ranges::any_of(entries, [](const YamlEntry& entry) { return entry.key == "time"; });
  std::vector<Reported> metrics;
  std::map<std::string, size_t> positions;
  for (const YamlEntry& entry : entries) {
    const bool is_scalar =
        entry.kind == YamlEntry::Kind::plain || entry.kind == YamlEntry::Kind::quoted;
    Reported metric{.name = entry.key,
                    .value = is_scalar ? parse_number(entry.values[0]) : std::nullopt};
    if (entry.key == "time") {
      metric = {"score", "s", Better::lower, metric.value};
      if (!metric.value)
        metric.reason = strf("metrics.yml:{}: time is not a number of seconds", entry.line);
    } else if (!metric.value || entry.kind == YamlEntry::Kind::quoted || entry.key.empty()) {
      continue;
    } else if (is_reserved_name(entry.key) || (has_time && entry.key == "score")) {
      metric.name = "workload_" + entry.key;
    }
    // A job that appends to the file means its last value.
    const auto [position, is_new] = positions.emplace(metric.name, metrics.size());
    if (is_new) metrics.emplace_back();
    metrics[position->second] = std::move(metric);
  }
  return metrics;
}

}  // namespace wattmark
