#include "analysis/repeated_runs.hpp"

#include <map>
#include <tuple>
#include <utility>

#include "model/strf.hpp"

namespace wattmark {
namespace {

/// Empty if there is no telling it from another run.
std::string identity_of_record(const Summary& run) {
  if (run.origin) return run.origin->id;
  if (run.host.boot_id.empty()) return "";
  return strf("{} {} {} {} {} {}", run.host.boot_id, run.boot_start.value, run.unix_start.value,
              run.name, run.gpus.empty() ? "" : run.gpus[0].facts.uuid,
              run.results.total_or_zero(metric::kEnergy));
}

/// It does not depend on the order in which the paths were given.
auto fullness_of(const Summary& run) {
  const bool has_chosen_grid = !run.carbon.source.empty() && !run.carbon.is_default;
  return std::tuple(run.results.value_or_zero(metric::kWallTime), has_chosen_grid, run.path);
}

}  // namespace

std::set<const Summary*> repeated_runs(const std::vector<Summary>& runs) {
  std::map<std::string, const Summary*> fullest;
  std::set<const Summary*> repeated;
  for (const Summary& run : runs) {
    const auto [known, is_new] = fullest.emplace(identity_of_record(run), &run);
    if (is_new || known->first.empty()) continue;
    repeated.insert(
        fullness_of(run) > fullness_of(*known->second) ? std::exchange(known->second, &run) : &run);
  }
  return repeated;
}

std::optional<Diagnostic> check_for_overlapping_reports(const std::vector<Summary>& runs,
                                                        const std::set<const Summary*>& left_out) {
  std::multimap<std::pair<std::string, double>, const Summary*> by_machine_and_start;
  for (const Summary& run : runs) {
    if (!run.origin || run.origin->has_samples || run.unix_start <= Seconds(0) ||
        left_out.contains(&run) || run.results[metric::kEnergy] == nullptr)
      continue;
    const std::string machine = strf("{} {} {}", run.host.name, run.host.cpu_model,
                                     run.gpus.empty() ? "" : run.gpus[0].facts.name);
    by_machine_and_start.emplace(std::pair(machine, run.unix_start.value), &run);
  }
  size_t count = 0;
  double energy = 0;
  std::map<std::string, double> busy_until;
  for (const auto& [key, run] : by_machine_and_start) {
    const auto& [machine, start] = key;
    const double length = run->results.value_or_zero(metric::kWallTime);
    // Its time stamps are whole seconds.
    if (busy_until[machine] - start > std::max(length / 10, 2.0)) {
      ++count;
      energy += run->results.total_or_zero(metric::kEnergy);
    }
    busy_until[machine] = std::max(busy_until[machine], start + length);
  }
  if (count == 0) return std::nullopt;
  return Diagnostic(code::kImportsOverlap,
                    strf("{} began while another was running on a like machine. If that was the "
                         "same machine, as with the ranks of one "
                         "job, up to {:.3g} kWh is counted twice.",
                         counted(count, "imported run"), energy / kKilowattHour.value),
                    "Then keep one row for each machine.");
}

}  // namespace wattmark
