
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/plan.hpp"
#include "compare/matching.hpp"
#include "present/quantities.hpp"
#include "present/table.hpp"
#include "store/baselines.hpp"
#include "store/summary_json.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

std::string name_from(std::string name) {
  if (name.starts_with('@')) name.erase(0, 1);
  if (trim(name).empty() || trim(name) != name || printable(name) != name || name.size() > 100)
    throw Error("'{}' is not a name for a baseline. Use up to 100 printable characters", name);
  return name;
}

std::string baselines_text(const Named<Baseline>& all) {
  using Kind = Table::Kind;
  Table table({{"Baseline", Kind::whole_text},
               {"Of", Kind::text, 5},
               {"Trials", Kind::number, 4},
               {"Host", Kind::text, 3},
               {"Measured", Kind::whole_text, 2}});
  for (const auto& [name, baseline] : all) {
    if (baseline.runs.empty()) continue;
    const Summary& first = baseline.runs[0];
    const std::vector<Side> sides{{name, baseline.runs}};
    std::vector<std::string> names;
    size_t fewest = SIZE_MAX;
    for (const Pairing& pairing : pair_up(sides)) {
      names.push_back(pairing.name);
      const std::optional<Trials> trials = pooled(pairing.groups[0], pairing.headline()[0]);
      fewest = std::min(fewest, trials ? trials->metric.values.size() : 0);
    }
    table.add({printable('@' + name), shortened(printable(join(names, ", ")), 60),
               names.empty() ? "-" : std::to_string(fewest), printable(first.host.name),
               local_date(first.unix_start)});
  }
  return table.render(stdout_style());
}

int save(const Settings& settings) {
  if (settings.operands.size() != 2)
    throw Error(
        "baseline save takes a NAME and a PATH, as in: wattmark baseline save main results/");
  const std::string name = name_from(settings.operands[0]);
  const Sources sources = sources_from(settings);
  const Side side = load_side(settings.operands[1], sources).side;
  Baseline baseline{side.is_set};
  for (const Summary& run : side.runs) {
    if (run.status == Status::ok) baseline.runs.push_back(for_baseline(run));
    if (run.status == Status::ok || run.status == Status::skipped) continue;
    throw Error("{} has the status '{}', and nothing could pass against it. Save runs that are ok",
                run.path.empty() ? run.name : run.path, name_of(run.status));
  }
  for (const Diagnostic& warning : side.warnings) {
    if (warning.is(code::kRunUnreadable)) throw Error("{}", warning.message());
  }
  if (baseline.runs.empty()) throw Error("every run in {} was skipped", side.label);
  const std::vector<Side> sides{side};
  for (const Pairing& pairing : pair_up(sides)) {
    if (mixes_commands(pairing.groups[0]))
      say_note(
          strf("different commands are called {}, so their trials will be pooled", pairing.name));
  }
  bool was_there = false;
  change_baselines(sources.baselines, [&](Named<Baseline>& all) {
    was_there = find(all, name) != nullptr;
    assign(all, name, baseline);
  });
  const Named<Baseline> saved{{name, baseline}};
  print(settings.wants_json() ? to_json(saved) : baselines_text(saved));
  if (!settings.is_quiet())
    say(strf("{} in {}\n", was_there ? "Replaced" : "Saved",
             printable(sources.baselines.string())));
  return 0;
}

int list_baselines(const Settings& settings) {
  if (!settings.operands.empty()) throw Error("baseline list takes no '{}'", settings.operands[0]);
  const Path file = baselines_from(settings);
  const Named<Baseline> all = read_baselines(file);
  print(settings.wants_json() ? to_json(all) : baselines_text(all));
  if (all.empty() && !settings.is_quiet() && !settings.wants_json())
    say_note(strf("there are none in {}. Make one with wattmark baseline save NAME PATH",
                  file.string()));
  return 0;
}

int remove(const Settings& settings) {
  const std::string name = name_from(settings.operands[0]);
  const Path file = baselines_from(settings);
  Named<Baseline> removed;
  change_baselines(file, [&](Named<Baseline>& all) {
    removed.emplace_back(name, baseline_named(all, name, file));
    std::erase_if(all, [&](const auto& entry) { return entry.first == name; });
  });
  if (settings.wants_json()) print(to_json(removed));
  if (!settings.is_quiet()) say(printable(strf("Removed @{} from {}", name, file.string())) + '\n');
  return 0;
}

}  // namespace

std::vector<Subcommand> baseline_subcommands() {
  const OptionList options{option::kBaselines, option::kJson};
  return {{.name = "baseline save",
           .purpose = "Keep a result under a name, to use as @NAME",
           .example = "wattmark baseline save main wattmark-results/20261225-091758-bench",
           .operands = {Operands::at_least_one, "NAME PATH", "One of that name is replaced"},
           .options = {option::kBaselines, option::kJson, option::kColumns, option::kGpuCount,
                       option::kTimezone, option::kCarbon, option::kPue},
           .run = save},
          {.name = "baseline list",
           .purpose = "List the baselines",
           .example = "wattmark baseline list",
           .operands = {Operands::any},
           .options = options,
           .run = list_baselines},
          {.name = "baseline remove",
           .purpose = "Forget a baseline",
           .example = "wattmark baseline remove main",
           .operands = {Operands::one, "NAME", "Its runs' own folders are not touched"},
           .options = options,
           .run = remove}};
}

}  // namespace wattmark
