#include <map>

#include "diagnose/checks.hpp"
#include "formats/pattern.hpp"
#include "formats/yaml_mapping.hpp"
#include "model/error.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr std::string_view kBuiltIn =
#include "nvidia-drivers.yaml.inc"
    ;

struct Branch {
  std::string ends;  ///< Empty for a new-feature branch that was given no date.
  bool is_long_term = false;
};

struct Branches {
  std::string dated;
  std::map<int, Branch> all;
};

Branches read_table(const Path& file) {
  const std::string name = file.empty() ? "the built-in table" : file.string();
  Branches table;
  for (const YamlEntry& entry : read_yaml_mapping(
           file.empty() ? std::string(kBuiltIn) : read_file(file, size_t{1} << 20), name)) {
    const std::string key = lower_case(entry.key);
    const Match match = find_in(key, R"(\Abranches\.r?(\d{3,4})\.(ends|long_term|new_feature)\z)");
    const std::string value = entry.values.size() == 1 ? entry.values[0] : "";
    const bool is_switch = match && match.text(2) != "ends";
    if ((!match && key != "dated") ||
        !find_in(value,
                 is_switch ? "(?i)^(true|false|yes|no)$" : R"(\A\d{4}-(0[1-9]|1[0-2])(-\d\d)?\z)"))
      throw Error(
          "{}:{}: expected 'dated: 2026-12', or under branches '580: {{ends: 2028-06, long_term: "
          "true}}'",
          name, entry.line);
    Branch unused;
    Branch& branch = match ? table.all[std::stoi(match.text(1))] : unused;
    if (match.text(2) == "long_term") branch.is_long_term = parse_switch(value);
    if (!is_switch) (match ? branch.ends : table.dated) = value.substr(0, 7);
  }
  if (table.dated.empty() || table.all.empty())
    throw Error("{} needs 'dated' and 'branches'", name);
  return table;
}

/// NVIDIA dropped Kepler after R470, and Maxwell, Pascal and Volta after R580.
int last_branch_for(const Summary& idle) {
  int last = 9999;
  for (const GpuSummary& gpu : idle.gpus) {
    const double capability = parse_number(gpu.facts.compute_capability)
                                  .value_or(contains(gpu.facts.name, "V100") ? 7 : 99);
    if (capability < 7.5) last = std::min(last, capability < 5 ? 470 : 580);
  }
  return last;
}

}  // namespace

Diagnostics check_driver(const Summary& idle, const Path& file, const std::string& month) {
  const Branches table = read_table(file);
  const std::string& version = idle.host.driver;
  if (idle.gpus.empty() || idle.gpus[0].facts.vendor != "NVIDIA") return {};
  const int own = parse_count(version.substr(0, version.find('.'))).value_or(0);
  const int last = last_branch_for(idle);
  std::string remedy = "No supported branch serves this card.";
  for (const auto& [number, branch] : table.all) {
    if (number <= last && branch.is_long_term && branch.ends >= month)
      remedy = strf("Install R{}, which is supported until {}{}.", number, branch.ends,
                    number == last ? " and is the last to serve this card" : "");
  }
  const auto known = table.all.find(own);
  const auto finding = [&](Severity level, const std::string& state) {
    const std::string fact =
        strf("NVIDIA's driver {} {} (by a table of {}).", version, state, table.dated);
    return Diagnostics{
        Diagnostic(check::kDriver, fact, level == Severity::fine ? "" : remedy).as(level)};
  };
  if (own > last)
    return finding(Severity::problem, strf("is past R{}, the last branch for this card", last));
  if (own < 525)
    return finding(Severity::problem, "is too old for CUDA 12, which the GPU benchmarks need");
  if (own > table.all.rbegin()->first)
    return {
        Diagnostic(check::kDriver,
                   strf("NVIDIA's driver {} is newer than the table of {}.", version, table.dated),
                   "Give a newer table with --drivers.")
            .as(Severity::advice)};
  // A driver past its support gets no more fixes, but it measures and computes as before.
  if (known == table.all.end()) return finding(Severity::advice, "is not of a listed branch");
  if (known->second.ends.empty())
    return finding(Severity::advice, "is of a short-lived branch, which has no support date");
  if (known->second.ends < month)
    return finding(Severity::advice, "has been out of support since " + known->second.ends);
  if (known->second.ends == month)
    return finding(Severity::advice, "goes out of support this month");
  return finding(Severity::fine, "is supported until " + known->second.ends);
}

}  // namespace wattmark
