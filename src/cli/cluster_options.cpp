#include "cli/cluster_options.hpp"

#include "cli/stored_options.hpp"
#include "model/secrets.hpp"
#include "os/environment.hpp"
#include "store/fleet_json.hpp"
#include "store/run_folder.hpp"

namespace wattmark {
namespace {

OptionList site_options() {
  using namespace option;
  return {kSlurm, kInventory, kPartition, kSlurmArg, kRounds, kWorkDir, kPackage};
}

/// Paths are made absolute, since the set may be resumed from another folder.
std::vector<std::string> site_entries(Settings settings) {
  for (const AnyOption& each : list_of(option::kInventory, option::kPackage)) {
    if (settings.is_given(each) && is_present(settings.text(each)))
      settings.give(each, std::filesystem::absolute(settings.text(each)));
  }
  for (const std::string& value : settings.all(option::kWorkDir))
    settings.give(option::kWorkDir, value);
  return stored_entries(settings, site_options());
}

OptionList work_options() {
  return list_of(node_options(), option::kOnce, option::kInterface);
}

void restore_work(const Roster& stored, Settings& settings) {
  OptionList options = work_options();
  // A set of 0.2.0 has its secrets in full, no id, and no --engine-arg.
  if (stored.id.empty() && settings.is_given(option::kEngineArg))
    std::erase(options, option::kEngineArg);
  restore_stored(stored.operands, stored.options, options, settings);
}

/// These may be changed, since they do not affect the results.
void restore_site(const Roster& stored, Settings& settings) {
  const bool is_inside_job = environment_variable("SLURM_JOB_ID").has_value();
  const bool has_inventory = settings.is_given(option::kInventory);
  const bool has_slurm = settings.is_given(option::kSlurm);
  for (const AnyOption& each : site_options()) {
    const bool is_for_salloc = each == option::kPartition || each == option::kSlurmArg;
    if (settings.is_given(each) || (is_for_salloc && (is_inside_job || has_inventory)) ||
        (each == option::kSlurm && has_inventory) || (each == option::kInventory && has_slurm))
      continue;
    for (const std::string& value : stored_values(each, stored.site)) settings.give(each, value);
  }
}

Roster stored_roster(Settings& settings) {
  const Path set = folder_to_resume(settings);
  const std::optional<Roster> stored = read_roster(set);
  if (!stored) throw Error("--resume: {} was not made by cluster", set.string());
  restore_work(*stored, settings);
  restore_site(*stored, settings);
  return *stored;
}

}  // namespace

OptionList node_options() {
  OptionList options;
  for (const AnyOption& each :
       list_of(option::kQuick, option::kSet,
               option::kRepeat.with_help("Trials on each node, or of a job that spans them"),
               option::kForRun, option::kForBench)) {
    if (!each.is(option::kLocal | option::kSecret) && !is_in(each, options))
      options.push_back(each);
  }
  return options;
}

Roster open_roster(Settings& settings) {
  if (settings.has_double_dash && settings.operands.empty())
    throw Error("there is no command after --");
  if (settings.is_given(option::kAgain) && !settings.is_given(option::kResume))
    throw Error("--again goes with --resume SET");
  Roster roster = settings.is_given(option::kResume)
                      ? stored_roster(settings)
                      : Roster{.operands = masked(settings.operands),
                               .is_command = settings.has_double_dash,
                               .is_subset = settings.is_given(option::kNodes)};
  if (roster.id.empty()) {
    roster.id = new_set_id();
    roster.options = stored_entries(settings, work_options());
  }
  roster.site = site_entries(settings);
  return roster;
}

}  // namespace wattmark
