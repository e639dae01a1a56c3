#include "cli/report.hpp"

#include <set>
#include <sstream>

#include "analysis/set_totals.hpp"
#include "cli/command.hpp"
#include "cli/outliers.hpp"
#include "cli/output.hpp"
#include "cli/plan.hpp"
#include "compare/compare.hpp"
#include "fleet/fleet.hpp"
#include "os/environment.hpp"
#include "os/filter.hpp"
#include "report/charts.hpp"
#include "report/pages.hpp"
#include "report/rankings.hpp"
#include "results/job.hpp"
#include "results/results.hpp"
#include "results/sweeps.hpp"
#include "sets/history.hpp"
#include "store/fleet_json.hpp"
#include "store/sweep_folder.hpp"
#include "text/json_writer.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

using Renderer = std::string (*)(const Document&);

constexpr const char* kNoGnuplot =
    "a PNG needs gnuplot, which is not installed (on Debian: gnuplot-nox)";

std::string to_png(const Document& page) {
  // -d keeps the user's own start-up file from changing the picture.
  return filter_through({"gnuplot", "-d"}, to_gnuplot(page), Seconds(120));
}

std::pair<Path, Renderer> parse_report_file(std::string_view file) {
  const std::string ending = lower_case(Path(file).extension().string());
  if (ending == ".html" || ending == ".htm") return {file, to_html};
  if (ending == ".md") return {file, to_markdown};
  if (ending == ".png") return {file, to_png};
  throw Error("{} should end in .html, .md or .png", file);
}

std::string last_output(const Summary& run) {
  constexpr size_t kMostLines = 20;
  std::vector<std::string> kept;
  if (run.path.empty()) return "";
  for (const Path& log : {RunFolder{run.path}.output(), RunFolder{run.path}.errors()}) {
    std::istringstream text(without_escapes(read_end(log, 4096)));
    std::vector<std::string> lines;
    // A traceback's indentation means something.
    for (std::string line; std::getline(text, line);) {
      line.erase(line.find_last_not_of(" \t\r") + 1);
      if (!line.empty()) lines.push_back(printable(replace_all(line, "\t", "    ")));
    }
    kept.insert(kept.end(), lines.end() - static_cast<long>(std::min(lines.size(), kMostLines)),
                lines.end());
  }
  return join(kept, "\n");
}

/// `loaded` must outlive the result.
Details details_of(const std::vector<LoadedSide>& loaded, bool draws) {
  const auto timelines = [&loaded, draws](size_t side, size_t index, const Summary& run,
                                          size_t buckets) -> std::optional<Timelines> {
    if (!draws || loaded[side].journals.empty()) return std::nullopt;
    const ForeignRun journal = loaded[side].journals[index]();
    Traces traces(journal.header, run.elapsed, buckets);
    journal.replay(traces);
    return timelines_of(run, traces);
  };
  return {timelines, last_output};
}

Document sign_off_page(const Accepted& accepted, const Settings& settings, bool draws) {
  const std::string& path = settings.operands[0];
  // A set with no runs at all still has its missing nodes to report.
  const bool has_runs = std::ranges::any_of(
      accepted.fleet.inventory, [](const NodeInventory& node) { return node.runs > 0; });
  const std::vector<LoadedSide> loaded =
      has_runs ? load_sides({path}, sources_from(settings)) : std::vector<LoadedSide>{{{path}}};
  return page_of_acceptance(path, loaded[0].side.runs, details_of(loaded, draws), accepted.fleet,
                            accepted.acceptance);
}

/// Nothing unless the runs are one job over and over, or are of many commits.
std::optional<RunHistory> history_for_page(const std::vector<Summary>& runs, const Path& set) {
  constexpr size_t kFewestForPage = 8;
  std::set<std::string> commits;
  std::set<std::vector<std::string>> commands;
  for (const Summary& run : runs) {
    commits.insert(run.provenance.git.value_or(GitState()).commit);
    if (run.benchmark.empty()) commands.insert(run.command);
  }
  if (commands.size() > 1 && commits.size() < kFewestForPage) return std::nullopt;
  RunHistory history = history_of(runs, {.checkouts = {".", set}});
  std::erase_if(history.series,
                [](const HistorySeries& each) { return each.points.size() < kFewestForPage; });
  if (history.series.empty() || find(history.warnings, code::kCommandsPooled) != nullptr)
    return std::nullopt;
  return history;
}

Document page_for(std::vector<LoadedSide> loaded, const Settings& settings, bool draws,
                  int& status) {
  const Details details = details_of(loaded, draws);
  const Basis basis = basis_from(settings);
  if (loaded.size() > 1) {
    const std::vector<Side> sides =
        transformed(loaded, [](LoadedSide& each) { return std::move(each.side); });
    const Comparison comparison = compare(sides, basis, settings.is_on(option::kStrict));
    if (!comparison.refusal.empty()) {
      say_error(comparison.refusal);
      status = exit_status::kNotComparable;
    }
    return page_of_comparison(sides, comparison, details);
  }
  if (basis != Basis::reference)
    throw Error("--{} is for comparing two PATHs or more",
                kBasisNames.at(static_cast<size_t>(basis)));
  Side& side = loaded[0].side;
  if (!side.is_set) return page_of_run(side.runs[0], details);
  if (const std::optional<SweepPlan> sweep = read_sweep_plan(settings.operands[0])) {
    return document_of(
        rank_sweep(settings.operands[0], *sweep, gather(std::move(side.runs), side.warnings)), {},
        true);
  }
  std::optional<FleetFindings> fleet;
  // This reads the runs again, one at a time and with each GPU's figures.
  if (!are_of_one_host(side.runs) || read_roster(settings.operands[0]))
    fleet = judge_fleet(settings.operands[0], settings);
  if (fleet && fleet->hosts.size() < 2) fleet.reset();
  SetSummary set = gather(std::move(side.runs), side.warnings);
  if (fleet) mark_partial(*fleet, set.totals);
  add_job(settings.operands[0], set);
  add_typical_figures(settings, set);
  const std::optional<RunHistory> history =
      fleet || set.job ? std::nullopt : history_for_page(set.runs, settings.operands[0]);
  return page_of_set(side.label, std::move(set), details, fleet, history);
}

int report(const Settings& settings) {
  std::vector<std::pair<Path, Renderer>> outputs = settings.all(option::kOutput, parse_report_file);
  if (outputs.empty()) throw Error("report needs --output FILE, ending in .html, .md or .png");
  int status = 0;
  const auto is_png = [](const auto& output) { return output.second == to_png; };
  if (!is_installed("gnuplot") && std::erase_if(outputs, is_png) > 0) {
    say_error(kNoGnuplot);
    status = exit_status::kBadInput;
  }
  const bool draws =
      std::ranges::any_of(outputs, [](const auto& output) { return output.second != to_markdown; });
  if (settings.is_given(option::kExpect) && settings.operands.size() > 1)
    throw Error("--expect is for one run or set");
  const std::optional<Specification> specification =
      settings.operands.size() == 1 ? specification_from(settings, settings.operands[0])
                                    : std::nullopt;
  const Document page =
      specification ? sign_off_page(judge_acceptance(settings.operands[0], specification, settings),
                                    settings, draws)
                    : page_for(load_sides(settings.operands, sources_from(settings)), settings,
                               draws, status);
  JsonWriter json(2);
  json.open('{');
  json.key("files");
  json.open('[');
  for (const auto& [file, render] : outputs) {
    write_output(file, render(page));
    json.text(file.string());
    if (!settings.is_quiet()) say_saved(file.string());
  }
  json.close(']');
  json.close('}');
  if (settings.wants_json()) print(json.finish());
  return status;
}

}  // namespace

void check_report_files(const Settings& settings) {
  for (const auto& [file, render] : settings.all(option::kOutput, parse_report_file)) {
    if (render == to_png) throw Error("--output: a sign-off report is a page, in .html or .md");
    check_output(file);
  }
}

void check_pages(const Settings& settings) {
  for (const auto& [file, render] : settings.all(option::kOutput, parse_report_file)) {
    if (render == to_png && !is_installed("gnuplot")) throw Error("{}", kNoGnuplot);
    check_output(file);
  }
}

void write_pages(const Settings& settings, const Document& page) {
  for (const auto& [file, render] : settings.all(option::kOutput, parse_report_file)) {
    write_output(file, render(page));
    if (!settings.is_quiet()) say_saved(file.string());
  }
}

void write_sign_off(const Accepted& accepted, const Settings& settings) {
  write_pages(settings, sign_off_page(accepted, settings, true));
}

std::string png_of_run(const Path& run) {
  int status = 0;
  return to_png(page_for(load_sides({std::filesystem::absolute(run)}, {}), {}, true, status));
}

Subcommand report_subcommand() {
  return {.name = "report",
          .purpose = "Write a page or a picture of a run, a set or a comparison",
          .example = "wattmark report a100 h100 --output report.html",
          .operands = {Operands::at_least_one, "PATH", "As for compare. Two or more are compared"},
          .options =
              list_of(option::kOutput,
                      option::kExpect.with_help("Make it the sign-off report against these limits"),
                      option::kTypical,
                      option::kThreshold.with_help("For a set of several nodes, as for outliers"),
                      option::kJson, option::kForComparing),
          .run = report};
}

}  // namespace wattmark
