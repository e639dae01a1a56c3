#include "analysis/distinctions.hpp"

#include <map>
#include <set>
#include <sstream>

#include "model/strf.hpp"

namespace wattmark {
namespace {

/// Under each key, the text that a label has for it.
using RunFacts = Named<std::string>;

RunFacts parameters_and_tags(const Summary& run) {
  RunFacts facts;
  for (const Named<std::string>* list : {&run.parameters, &run.provenance.tags}) {
    for (const auto& [name, value] : *list) assign(facts, name, strf("{}={}", name, value));
  }
  return facts;
}

bool is_option_name(const std::string& word) {
  return word.size() > 1 && word[0] == '-' && word.find_first_of("0123456789.") != 1;
}

/// An option goes with its value, and under its own name wherever it stands.
RunFacts arguments(const Summary& run) {
  std::vector<std::string> words;
  // The arguments of `sh -c` are inside its script.
  std::istringstream text(join(run.command, " "));
  for (std::string word; text >> word;) words.push_back(word);
  RunFacts facts;
  std::map<std::string, int> counts;
  for (size_t i = 0; i < words.size(); ++i) {
    std::string fact = words[i];
    const size_t equals = fact.find('=');
    const bool is_option = is_option_name(fact);
    const std::string key = is_option || equals != std::string::npos ? fact.substr(0, equals) : "";
    if (is_option && equals == std::string::npos && i + 1 < words.size() &&
        !is_option_name(words[i + 1]))
      fact += ' ' + words[++i];
    facts.emplace_back(strf("{} {}", key, counts[key]++), fact);
  }
  return facts;
}

RunFacts image_and_gpus(const Summary& run) {
  RunFacts facts;
  if (run.container) facts.emplace_back("image", run.container->image);
  if (run.gpus.empty()) return facts;
  const GpuFacts& gpu = run.gpus[0].facts;
  facts.emplace_back("model", gpu.name);
  facts.emplace_back("count", counted(run.gpus.size(), "GPU"));
  if (gpu.power_limit) facts.emplace_back("limit", strf("limit {:.0f} W", gpu.power_limit->value));
  return facts;
}

RunFacts commit(const Summary& run) {
  const std::optional<GitState>& git = run.provenance.git;
  if (!git) return {};
  return {{"commit", short_commit(git->commit) + (git->dirty.value_or(false) ? "-dirty" : "")}};
}

RunFacts host(const Summary& run) {
  return {{"host", run.host.name}};
}

/// Adds to each label the facts that not every run has alike.
std::vector<std::string> extended(std::vector<std::string> labels,
                                  const std::vector<RunFacts>& facts) {
  std::map<std::pair<std::string_view, std::string_view>, size_t> counts;
  for (const RunFacts& own : facts) {
    for (const auto& [key, text] : own) ++counts[{key, text}];
  }
  for (size_t i = 0; i < facts.size(); ++i) {
    for (const auto& [key, text] : facts[i]) {
      if (text.empty() || counts[{key, text}] == facts.size()) continue;
      labels[i] += (labels[i].empty() ? "" : ", ") + text;
    }
  }
  return labels;
}

}  // namespace

std::vector<std::string> what_differs(const std::vector<const Summary*>& runs, DifferIn reach) {
  std::vector kinds{parameters_and_tags, arguments, image_and_gpus};
  if (reach >= DifferIn::commit) kinds.push_back(commit);
  if (reach >= DifferIn::host) kinds.push_back(host);
  std::vector<std::string> labels(runs.size());
  size_t distinct = 1;
  for (const auto facts_of : kinds) {
    if (distinct >= runs.size()) break;
    std::vector<std::string> longer =
        extended(labels, transformed(runs, [&](const Summary* run) { return facts_of(*run); }));
    const size_t count = std::set<std::string_view>(longer.begin(), longer.end()).size();
    if (count <= distinct) continue;
    distinct = count;
    labels = std::move(longer);
  }
  return labels;
}

std::vector<std::string> what_differs_by_name(const std::vector<Summary>& runs, DifferIn reach) {
  std::map<std::string_view, std::vector<const Summary*>> by_name;
  for (const Summary& run : runs) by_name[run.name].push_back(&run);
  std::vector<std::string> labels(runs.size());
  for (const auto& [name, alike] : by_name) {
    std::vector<std::string> own = what_differs(alike, reach);
    for (size_t i = 0; i < alike.size(); ++i) labels[alike[i] - runs.data()] = std::move(own[i]);
  }
  return labels;
}

std::string short_commit(const std::string& commit) {
  return commit.substr(0, 10);
}

}  // namespace wattmark
