#include "sets/keys.hpp"

#include "present/quantities.hpp"

namespace wattmark {
namespace {

struct BuiltInKey {
  std::string_view name;
  std::string (*of)(const Summary&);
};

template <std::string SlurmJob::*kFact>
std::string slurm_fact(const Summary& run) {
  return run.provenance.slurm ? *run.provenance.slurm.*kFact : "";
}

constexpr std::string_view kCommitKey = "commit";

constexpr std::array kBuiltInKeys{
    BuiltInKey{"name", [](const Summary& run) { return run.name; }},
    BuiltInKey{"status", [](const Summary& run) -> std::string { return name_of(run.status); }},
    BuiltInKey{"host", [](const Summary& run) { return run.host.name; }},
    BuiltInKey{"user", [](const Summary& run) { return run.provenance.user; }},
    BuiltInKey{"account", slurm_fact<&SlurmJob::account>},
    BuiltInKey{"partition", slurm_fact<&SlurmJob::partition>},
    BuiltInKey{"job", slurm_fact<&SlurmJob::job>},
    BuiltInKey{kCommitKey,
               [](const Summary& run) { return run.provenance.git.value_or(GitState()).commit; }},
    BuiltInKey{"month",
               [](const Summary& run) {
                 return run.unix_start > Seconds(0) ? local_date(run.unix_start, "%Y-%m") : "";
               }},
    BuiltInKey{"gpu",
               [](const Summary& run) { return run.gpus.empty() ? "" : run.gpus[0].facts.name; }},
};

bool matches(const Summary& run, const std::string& key, const std::string& wanted) {
  const std::string value = value_of_key(run, key);
  // As in git, the start of a commit's id will do.
  const bool is_commit = key == kCommitKey && find(run.provenance.tags, key) == nullptr;
  return is_commit && !wanted.empty() ? value.starts_with(wanted) : value == wanted;
}

}  // namespace

std::string value_of_key(const Summary& run, std::string_view key) {
  if (const std::string* tag = find(run.provenance.tags, key)) return *tag;
  const auto* built_in = std::ranges::find(kBuiltInKeys, key, &BuiltInKey::name);
  const std::string* parameter = find(run.parameters, key);
  // A sweep's parameter is the user's own word, as a tag is.
  if (parameter != nullptr && (built_in == kBuiltInKeys.end() || !run.tool)) return *parameter;
  return built_in != kBuiltInKeys.end() ? built_in->of(run) : "";
}

std::vector<std::string> keys_of(const Summary& run) {
  std::vector<std::string> keys;
  for (const BuiltInKey& key : kBuiltInKeys) {
    if (!key.of(run).empty()) keys.emplace_back(key.name);
  }
  for (const Named<std::string>* list : {&run.provenance.tags, &run.parameters}) {
    for (const auto& each : *list) keys.push_back(each.first);
  }
  return keys;
}

bool RunFilter::keeps(const Summary& run) const {
  const bool has_date = run.unix_start > Seconds(0);
  if ((since && run.unix_start < *since) || (before && (!has_date || run.unix_start >= *before)))
    return false;
  return std::ranges::all_of(where, [&](const auto& condition) {
    return std::ranges::any_of(where, [&](const auto& other) {
      return other.first == condition.first && matches(run, other.first, other.second);
    });
  });
}

std::optional<double> listed_value(const Results& results, std::string_view metric) {
  const Metric* found = results[metric];
  return found != nullptr ? std::optional(found->total.value_or(found->value)) : std::nullopt;
}

}  // namespace wattmark
