#include <algorithm>
#include <utility>

#include "formats/nvidia_smi_rows.hpp"
#include "model/error.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

struct KnownColumn {
  std::string_view name;
  std::string_view unit;  ///< What nvidia-smi writes it in.
  std::optional<Channel> channel;
};

/// Within a channel, the preferred column comes first. Those with no channel are facts.
constexpr auto kKnownColumns = std::to_array<KnownColumn>({
    {"power.draw", "W", Channel::power},
    {"power.draw.instant", "W", Channel::power},
    {"power.draw.average", "W", Channel::power},
    {"module.power.draw.instant", "W", Channel::power},
    {"module.power.draw.average", "W", Channel::power},
    {"enforced.power.limit", "W", Channel::power_limit},
    {"power.limit", "W", Channel::power_limit},
    {"utilization.gpu", "%", Channel::utilization},
    {"utilization.memory", "%", Channel::memory_utilization},
    {"memory.used", "MiB", Channel::memory_used},
    {"clocks.current.sm", "MHz", Channel::clock},
    {"clocks.current.graphics", "MHz", Channel::clock},
    {"clocks.current.memory", "MHz", Channel::memory_clock},
    {"temperature.gpu", "C", Channel::temperature},
    {"temperature.memory", "C", Channel::memory_temperature},
    {"temperature.gpu.tlimit", "C", Channel::thermal_margin},
    {"fan.speed", "%", Channel::fan},
    {"pcie.link.gen.gpucurrent", "", Channel::pcie_generation},
    {"pcie.link.gen.current", "", Channel::pcie_generation},
    {"pcie.link.width.current", "", Channel::pcie_width},
    {"ecc.errors.corrected.volatile.total", "", Channel::ecc_corrected},
    {"ecc.errors.uncorrected.volatile.total", "", Channel::ecc_uncorrected},
    {"clocks_event_reasons.active", "", Channel::clock_events},
    {"clocks_event_reasons_counters.sw_power_cap", "us", Channel::power_capped},
    {"clocks_event_reasons_counters.sw_thermal_slowdown", "us", Channel::heat_slowed},
    {"clocks_event_reasons_counters.hw_power_brake_slowdown", "us", Channel::power_braked},
    {"index"},
    {"uuid"},
    {"pci.bus_id"},
    {"serial"},
    {"name"},
    {"driver_version"},
    {"compute_cap"},
    {"memory.total", "MiB"},
    {"power.default_limit", "W"},
    {"clocks.max.sm", "MHz"},
    {"clocks.max.memory", "MHz"},
    {"pcie.link.gen.max"},
    {"pcie.link.width.max"},
    {"mig.mode.current"},
});

constexpr auto kReasons = std::to_array<std::pair<std::string_view, uint64_t>>({
    {"clocks_event_reasons.sw_power_cap", clock_event::kPowerCap},
    {"clocks_event_reasons.hw_slowdown", clock_event::kHardwareSlowdown},
    {"clocks_event_reasons.sw_thermal_slowdown", clock_event::kSoftwareThermal},
    {"clocks_event_reasons.hw_thermal_slowdown", clock_event::kHardwareThermal},
    {"clocks_event_reasons.hw_power_brake_slowdown", clock_event::kPowerBrake},
});

/// What `--query-gpu` also accepts, and what older drivers printed.
constexpr auto kAliases = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"clocks.sm", "clocks.current.sm"},
    {"clocks.gr", "clocks.current.graphics"},
    {"clocks.mem", "clocks.current.memory"},
    {"clocks.max.mem", "clocks.max.memory"},
    {"gpu_name", "name"},
    {"gpu_uuid", "uuid"},
    {"gpu_bus_id", "pci.bus_id"},
    {"gpu_serial", "serial"},
});

/// What people's scripts call the columns that they add or rename. A value's column must have
/// nvidia-smi's own name, since another name does not say what was measured, or in what unit.
constexpr auto kScriptsNames = std::to_array<std::pair<std::string_view, std::string_view>>({
    {" gpu_index gpu_idx gpu_id gpuid gpu_num gpu_number device_index minor_number ", "index"},
    {" gpu device device_id card id idx ", SmiColumn::kMaybeIndex},
    {" host hostname host_name node nodename node_name node_id machine server ", SmiColumn::kHost},
    {" rank global_rank local_rank task task_id procid slurm_procid ", SmiColumn::kTask},
    {" time date datetime date_time ts epoch unix_time unixtime timestamp_utc timestamp_iso "
     "timestamp_s timestamp_ms timestamp_ns ",
     SmiColumn::kMaybeTimestamp},
});

}  // namespace

SmiColumn SmiColumn::from_heading(std::string_view heading) {
  SmiColumn column;
  const size_t bracket = std::min(heading.find_first_of("[("), heading.size());
  column.name = lower_case(trim(heading.substr(0, bracket)));
  if (bracket + 2 < heading.size())
    column.unit = heading.substr(bracket + 1, heading.size() - bracket - 2);
  constexpr std::string_view kOldReasons = "clocks_throttle_reasons";
  if (column.name.starts_with(kOldReasons))
    column.name.replace(0, kOldReasons.size(), "clocks_event_reasons");
  for (const auto& [alias, name] : kAliases) {
    if (column.name == alias) column.name = name;
  }
  if (column.name == "timestamp") column.role = Role::timestamp;
  for (const auto& [name, bit] : kReasons) {
    if (column.name != name) continue;
    column.role = Role::reason;
    column.bit = bit;
  }
  for (const KnownColumn& known : kKnownColumns) {
    if (column.name != known.name) continue;
    column.role = known.channel ? Role::value : Role::fact;
    column.channel = known.channel.value_or(Channel::power);
    column.preference = static_cast<int>(&known - kKnownColumns.data());
    if (column.unit.empty()) column.unit = known.unit;
  }
  const std::string word = strf(" {} ", replace_all(column.name, " ", "_"));
  for (const auto& [names, meaning] : kScriptsNames) {
    if (column.name.empty() || column.unit == "%" || !contains(names, word)) continue;
    column.role = Role::added;
    column.name = meaning;
  }
  return column;
}

void SmiColumn::check_spelling(const SmiColumn& column) {
  // nvidia-smi has hundreds of fields, and any of them may be named.
  if (column.role != Role::other) return;
  std::vector<std::string> names{"timestamp"};
  for (const KnownColumn& known : kKnownColumns) {
    if (known.channel) names.emplace_back(known.name);
  }
  const std::string hint = suggestion(column.name, names);
  if (!hint.empty()) throw Error("unknown column '{}'.{}", column.name, hint);
}

}  // namespace wattmark
