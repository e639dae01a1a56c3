#include "results/carbon_fill.hpp"

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/plan.hpp"
#include "results/results.hpp"

namespace wattmark {
namespace {

FillRequest request_from(const Settings& settings) {
  // This machine's files and variables describe this machine, and the run may be another's.
  const Settings given = settings.only_given(option::kTimezone);
  FillRequest request{.pue = given.get(option::kPue),
                      .costing = costing_from(given),
                      .access = grid_access_from(settings)};
  request.access.is_user_waiting = true;
  const CarbonSource source = carbon_sources_from(settings).back();
  (settings.is_given(option::kCarbon) ? request.source : request.source_if_none) = source;
  return request;
}

int fill(const Settings& settings) {
  const Path path = settings.operands[0];
  const std::vector<RunFolder> folders = find_runs(path);
  if (folders.empty()) {
    throw Error("{} is not a run and holds no runs{}", path.string(),
                is_present(path) && !is_folder(path) ? ". Use import --carbon for a file" : "");
  }
  CarbonFiller filler(request_from(settings));
  std::vector<Summary> runs;
  std::vector<std::string> problems;
  size_t changed = 0;
  int status = 0;
  for (const RunFolder& folder : folders) {
    try {
      Filled filled = filler.fill(folder);
      if (filled.outcome == Filled::Outcome::changed) ++changed;
      if (!filled.reason.empty()) {
        const bool is_refused = filled.outcome == Filled::Outcome::refused;
        problems.push_back(strf("{} is {}: {}.", folder.path.string(),
                                is_refused ? "left as it was" : "still incomplete", filled.reason));
        if (status == 0) status = exit_status::kInconclusive;
      }
      runs.push_back(std::move(filled.summary));
    } catch (const Error& error) {
      if (is_run(path)) throw;
      problems.push_back(strf("{} is left as it was: {}.", folder.path.string(), error.what()));
      status = exit_status::kBadInput;
    }
  }
  if (is_run(path)) {
    print_result(runs[0], settings);
  } else {
    print_result(load_set(path), settings, true);
  }
  constexpr size_t kMostListed = 5;
  for (size_t i = 0; i < std::min(problems.size(), kMostListed); ++i) say_error(problems[i]);
  if (problems.size() > kMostListed) say_error(strf("and {} more", problems.size() - kMostListed));
  if (!settings.is_quiet())
    say(strf("Changed {} of {}\n", changed, counted(folders.size(), "run")));
  return status;
}

}  // namespace

Subcommand carbon_fill_subcommand() {
  return {.name = "carbon fill",
          .purpose = "Complete the carbon of stored runs, or charge them anew",
          .example = "wattmark carbon fill wattmark-results --carbon gb:London",
          .operands = {Operands::one, "PATH", "A run or a set. Earlier figures are kept"},
          .options = list_of(option::kJson, option::kForCarbon),
          .run = fill};
}

}  // namespace wattmark
