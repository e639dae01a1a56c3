#include "compare/differences.hpp"

#include <cmath>
#include <set>

#include "model/strf.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

using Kind = Difference::Kind;

std::string plain_model_name(std::string_view name) {
  std::vector<std::string> words;
  for (const std::string_view word : words_of(name)) {
    if (word != "NVIDIA") words.emplace_back(word);
  }
  return join(words, " ");
}

Kind kind_of_parameter(const Summary& run, std::string_view name) {
  const bool is_setting = is_in(name, traits_of(run).incidental_parameters);
  const bool is_argument = run.tool && run.tool->name == "hyperfine";
  return is_setting || is_argument ? Kind::software : Kind::parameter;
}

class Facts {
 public:
  explicit Facts(size_t sides) : sides_(sides) {}

  void add_run(size_t side, const Summary& run) {
    side_ = side;
    add("CPU", Kind::host, plain_model_name(run.host.cpu_model));
    if (const auto count = run.host.usable_cpu_count)
      add("CPU count", Kind::host, std::to_string(*count));
    if (run.host.memory) add("memory", Kind::host, rounded_memory(*run.host.memory, memories_));
    add_gpus(run);
    add("driver", Kind::software, run.host.driver);
    add("kernel", Kind::software, run.host.kernel);
    add("CPU governor", Kind::software, run.host.governor);
    add("virtualisation", Kind::software, run.host.virtualization);
    add("benchmark", Kind::parameter, run.benchmark);
    if (run.container) {
      add("image", Kind::software, run.container->image);
      add("image digest", Kind::software, run.container->digest.substr(0, 19));
      add("engine", Kind::software, run.container->engine);
    }
    if (run.tool) {
      add("tool", Kind::software, run.tool->name);
      add("tool version", Kind::software, run.tool->version);
    }
    for (const auto& [name, value] : run.parameters) add(name, kind_of_parameter(run, name), value);
    if (run.work) add(kWork, Kind::parameter, strf("{} {}", run.work->amount, run.work->unit));
    add_methods(run);
  }

  std::vector<Difference> differences(const std::string& benchmark) const {
    std::vector<Difference> found;
    for (const auto& [name, fact] : facts_) {
      Difference difference{name, fact.kind, {}, {benchmark}};
      std::set<std::string> distinct;
      for (const std::set<std::string>& values : fact.values) {
        difference.values.push_back(join({values.begin(), values.end()}, " / "));
        if (!values.empty()) distinct.insert(difference.values.back());
      }
      if (distinct.size() > 1) found.push_back(std::move(difference));
    }
    return found;
  }

 private:
  struct Fact {
    Kind kind;
    std::vector<std::set<std::string>> values;
  };

  void add(std::string_view name, Kind kind, const std::string& value) {
    if (value.empty()) return;
    auto fact = std::ranges::find_if(
        facts_, [&](const auto& each) { return each.first == name && each.second.kind == kind; });
    if (fact == facts_.end())
      fact = facts_.emplace(fact, name, Fact{kind, std::vector<std::set<std::string>>(sides_)});
    fact->second.values[side_].insert(value);
  }

  void add_gpus(const Summary& run) {
    if (!run.gpus.empty() || !run.origin)
      add("GPU count", Kind::host, std::to_string(run.gpus.size()));
    for (const GpuSummary& gpu : run.gpus) {
      const GpuFacts& facts = gpu.facts;
      add("GPU", Kind::gpu, plain_model_name(facts.name));
      if (facts.power_limit)
        add("power limit", Kind::gpu, strf("{:.0f} W", facts.power_limit->value));
      if (run.origin) continue;
      const auto megahertz = [](Hertz clock) { return strf("{:.0f} MHz", clock.value / 1e6); };
      std::vector<std::string> clocks;
      if (facts.set_clock) clocks.push_back(megahertz(*facts.set_clock));
      if (facts.set_memory_clock) clocks.push_back("memory " + megahertz(*facts.set_memory_clock));
      if (clocks.empty()) clocks.emplace_back(facts.clocks_set_by_hand ? "yes" : "no");
      add("clocks set by hand", Kind::gpu, join(clocks, ", "));
    }
  }

  void add_methods(const Summary& run) {
    std::vector<std::string> sources;
    for (const auto& [label, kind] :
         {std::pair("GPU", metric::kGpuEnergy), {"CPU", metric::kCpuEnergy}}) {
      if (const Metric* energy = run.results[kind])
        sources.push_back(
            strf("{} {}", label, kSourceNames.at(static_cast<size_t>(energy->source))));
    }
    if (run.results[metric::kDramEnergy] != nullptr) sources.emplace_back("with DRAM");
    if (find(run.notes, code::kServerNotStarted) != nullptr && run.results.estimated_share() > 0)
      sources.emplace_back("from the whole machine's CPU time");
    add(kEnergySource, Kind::method, join(sources, ", "));
    const CarbonSource& grid = run.carbon;
    if (run.results[metric::kCarbon] == nullptr || grid.source.empty()) return;
    const ChargedOn charged = run.costing.charged_on();
    add(kCarbonBasis, Kind::method,
        strf("{}{}{}{}", grid.source,
             grid.varies ? strf(" ({}; {:.0f} g/kWh)", grid.basis,
                                grid.intensity.value_or(GramsPerKwh(0)).value)
                         : "",
             grid.pue != 1 ? strf(", PUE {}", grid.pue) : "",
             charged != ChargedOn::energy ? strf(", on {}", metric_of(charged).name) : ""));
  }

  size_t sides_;
  size_t side_ = 0;
  Named<Fact> facts_;
  std::vector<Bytes> memories_;
};

std::string names_of_kind(std::vector<Difference> all, Difference::Kind kind) {
  std::erase_if(all, [&](const Difference& each) { return each.kind != kind; });
  return names_of(all);
}

}  // namespace

bool affects_work(const Summary& run, std::string_view parameter) {
  return kind_of_parameter(run, parameter) == Kind::parameter;
}

std::string rounded_memory(Bytes memory, std::vector<Bytes>& seen) {
  auto like =
      std::ranges::find_if(seen, [&](Bytes each) { return std::abs(each / memory - 1) < 0.03; });
  if (like == seen.end()) like = seen.insert(like, memory);
  return strf("{:.1f} GiB", like->value / kMebibyte / 1024);
}

std::vector<Difference> differences_in(const Pairing& pairing) {
  Facts facts(pairing.groups.size());
  for (size_t side = 0; side < pairing.groups.size(); ++side) {
    for (const Summary* run : pairing.groups[side]) facts.add_run(side, *run);
  }
  return facts.differences(pairing.name);
}

void add_differences(std::vector<Difference>& list, const std::vector<Difference>& more) {
  for (const Difference& difference : more) {
    const auto same = std::ranges::find_if(list, [&](const Difference& known) {
      return known.name == difference.name && known.values == difference.values;
    });
    if (same == list.end()) {
      list.push_back(difference);
    } else {
      same->benchmarks.push_back(difference.benchmarks[0]);
    }
  }
}

std::string names_of(const std::vector<Difference>& differences) {
  std::vector<std::string> names;
  for (const Difference& difference : differences) {
    if (!is_in(difference.name, names)) names.push_back(difference.name);
  }
  return join(names, ", ");
}

void warn_about_differences(const std::vector<Side>& sides, bool is_strict, Comparison& result) {
  const auto has_gpus = [](const Side& side) {
    return std::ranges::any_of(side.runs, [](const Summary& run) { return !run.gpus.empty(); });
  };
  const std::string hosts = names_of_kind(result.differences, Difference::Kind::host);
  const std::string parameters = names_of_kind(result.differences, Difference::Kind::parameter);
  Diagnostics warnings;
  if (!hosts.empty() && (is_strict || std::ranges::count_if(sides, has_gpus) > 1)) {
    warnings.push_back(
        {code::kUnlikeHosts,
         strf("The hosts are unlike ({}), so the difference may not be the GPUs' doing.", hosts),
         "Measure on like hosts to tell."});
  }
  // Several sides that differ in a parameter are a sweep of it.
  if (!parameters.empty() && sides.size() > 2 && !is_strict) {
    warnings.push_back({code::kUnlikeParameters, strf("The parameters differ ({}), so the ranking "
                                                      "holds only if each side does the same work.",
                                                      parameters)});
  } else if (!parameters.empty()) {
    warnings.push_back(
        {code::kUnlikeParameters,
         strf("The parameters differ ({}), so the sides did not do the same work.", parameters),
         "Run them alike."});
  }
  if (is_strict && !warnings.empty())
    result.refusal = "Refused under --strict. " + warnings[0].message();
  if (std::ranges::count(result.differences, kEnergySource, &Difference::name) > 0) {
    warnings.push_back(
        {code::kUnlikeEnergy,
         "The energy figures come from different sources, so their ratio is partly the method's.",
         "Compare gpu_energy, which --all shows."});
  }
  result.warnings.insert(result.warnings.begin(), warnings.begin(), warnings.end());
}

}  // namespace wattmark
