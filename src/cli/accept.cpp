#include "cli/accept.hpp"

#include "accept/acceptor.hpp"
#include "accept/limit_writer.hpp"
#include "analysis/set_totals.hpp"
#include "bench/known_metrics.hpp"
#include "cli/command.hpp"
#include "cli/outliers.hpp"
#include "cli/output.hpp"
#include "cli/plan.hpp"
#include "cli/report.hpp"
#include "present/summary_text.hpp"
#include "report/acceptance.hpp"
#include "report/fleet.hpp"
#include "store/fleet_json.hpp"
#include "store/summary_json.hpp"

namespace wattmark {
namespace {

/// No node or run can have this name.
constexpr const char* kStoredSpecification = "@expect.yaml";
constexpr Option kMargin{"margin", "10%", "With --write-expect: how much worse a node may be",
                         parse_threshold};

LimitNames names_in_catalogue(const Settings& settings) {
  LimitNames names;
  for (const Manifest& manifest : catalogue_from(settings))
    names.add(manifest.name, metrics_of(manifest));
  return names;
}

int write_limits(const Settings& settings) {
  const std::string file = settings.text(option::kWriteExpect);
  if (settings.is_given(option::kExpect) || settings.is_given(option::kOutput) ||
      settings.wants_json())
    throw Error("--write-expect judges nothing, so it takes no --expect, --output or --json");
  check_output(file);
  if (std::filesystem::is_regular_file(file) && std::filesystem::file_size(file) > 0)
    throw Error("{} exists, and --write-expect would lose what it holds. Name another file", file);
  LimitWriter writer;
  const FleetFindings found =
      judge_fleet(settings.operands[0], settings, [&](const Summary& run) { writer.add(run); });
  write_output(file, writer.to_yaml(found, settings.get(kMargin).value_or(0.1)));
  if (!settings.is_quiet()) say_saved(file);
  if (found.verdict == FleetVerdict::findings)
    say_note(
        "Those results have failures, faults or slow parts, so check that file before you hold "
        "others to it. "
        "wattmark outliers lists them.");
  return 0;
}

int accept(const Settings& settings) {
  if (settings.is_given(option::kWriteExpect)) return write_limits(settings);
  if (settings.is_given(kMargin)) throw Error("--margin goes with --write-expect");
  check_report_files(settings);
  const std::string& path = settings.operands[0];
  const Accepted accepted = judge_acceptance(path, specification_from(settings, path), settings);
  if (settings.wants_json()) {
    write_json(accepted.acceptance, print);
  } else {
    print(acceptance_text(accepted));
  }
  if (settings.is_given(option::kOutput)) write_sign_off(accepted, settings);
  return exit_status_of(accepted.acceptance);
}

}  // namespace

std::optional<Specification> specification_from(const Settings& settings, const std::string& path) {
  if (settings.is_given(option::kExpect)) return read_specification(settings.text(option::kExpect));
  const Path stored = Path(path) / kStoredSpecification;
  if (path.empty() || !is_present(stored)) return std::nullopt;
  return read_specification(stored);
}

void check_limit_names(const Specification& specification, const Settings& settings,
                       const std::vector<Manifest>& manifests) {
  LimitNames names = names_in_catalogue(settings);
  for (const Manifest& manifest : manifests) names.add(manifest.name, metrics_of(manifest));
  names.check(specification, false);
}

void store_specification(const Specification& specification, const Path& set) {
  replace_file(set / kStoredSpecification, specification.bytes);
}

Accepted judge_acceptance(const std::string& path,
                          const std::optional<Specification>& specification,
                          const Settings& settings) {
  const TypicalTable table(settings.text(option::kTypical));
  Acceptor acceptor(specification ? &*specification : nullptr, table, names_in_catalogue(settings));
  Accepted accepted{judge_fleet(path, settings, [&](const Summary& run) { acceptor.add(run); })};
  accepted.acceptance =
      std::move(acceptor).conclude(read_roster(path).value_or(Roster()), accepted.fleet);
  return accepted;
}

std::string acceptance_text(const Accepted& accepted) {
  const Style style = stdout_style();
  Document page;
  add_acceptance(accepted.acceptance, 16, style, page);
  add_results_across_nodes(accepted.fleet, style, page);
  return to_text(page, style);
}

int exit_status_of(const Acceptance& acceptance) {
  return std::array{0, exit_status::kInconclusive, exit_status::kCheckFailed}.at(
      static_cast<size_t>(acceptance.verdict));
}

void add_typical_figures(const Settings& settings, SetSummary& set) {
  if (are_benchmarks(set) && are_of_one_host(set.runs))
    add_typical_figures(TypicalTable(settings.text(option::kTypical)), set);
}

Subcommand accept_subcommand() {
  return {
      .name = "accept",
      .purpose = "Judge a machine or a delivery against limits",
      .example = "wattmark accept delivery --expect contract.yaml --output sign-off.html",
      .operands = {Operands::one, "PATH", "A run, a set, or a file that import reads"},
      .options = list_of(
          option::kExpect.with_help("The limits; default: the set's own, or else what is typical"),
          option::kOutput.with_help("The sign-off report, ending in .html or .md"),
          option::kWriteExpect, kMargin, option::kTypical, option::kBenchmarks, option::kHost,
          option::kBaselines, option::kJson),
      .run = accept};
}

}  // namespace wattmark
