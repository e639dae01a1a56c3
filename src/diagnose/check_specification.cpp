#include <cmath>
#include <map>
#include <set>

#include "diagnose/checks.hpp"
#include "formats/yaml_mapping.hpp"
#include "model/error.hpp"
#include "text/json_writer.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

struct Fact {
  enum class Kind { text, version, count, size };
  std::string key;
  Kind kind;
  Named<std::string> values;  ///< By machine or GPU; empty where it is not known.
};

std::vector<Fact> facts_of(const Summary& idle) {
  using Kind = Fact::Kind;
  const Host& host = idle.host;
  const auto whole = [](auto known, double unit) {
    return known ? strf("{:.0f}", known->value / unit) : "";
  };
  const auto of_host = [](const std::string& value) {
    return Named<std::string>{{"this machine", value}};
  };
  const auto of_gpus = [&](auto read) {
    Named<std::string> values;
    for (const GpuSummary& gpu : idle.gpus)
      values.emplace_back(strf("GPU {}", gpu.facts.index), read(gpu));
    return values.empty() ? of_host("") : values;
  };
  return {{"architecture", Kind::text, of_host(host.architecture)},
          {"cpu", Kind::text, of_host(host.cpu_model)},
          {"cpu_count", Kind::count, of_host(std::to_string(host.cpu_count.value_or(0)))},
          {"memory_gib", Kind::size, of_host(whole(host.memory, kMebibyte * 1024))},
          {"governor", Kind::text, of_host(host.governor)},
          {"kernel", Kind::version, of_host(host.kernel)},
          {"driver", Kind::version, of_host(host.driver)},
          {"gpu_count", Kind::count, of_host(std::to_string(idle.gpus.size()))},
          {"gpu", Kind::text, of_gpus([](const GpuSummary& gpu) { return gpu.facts.name; })},
          {"gpu_memory_mib", Kind::size,
           of_gpus([&](const GpuSummary& gpu) { return whole(gpu.facts.memory, kMebibyte); })},
          {"power_limit_w", Kind::count,
           of_gpus([&](const GpuSummary& gpu) { return whole(gpu.facts.power_limit, 1); })},
          {"pcie_generation", Kind::count, of_gpus([](const GpuSummary& gpu) {
             return gpu.facts.max_pcie_generation ? std::to_string(*gpu.facts.max_pcie_generation)
                                                  : "";
           })},
          {"pcie_width", Kind::count, of_gpus([&](const GpuSummary& gpu) {
             return whole(gpu.results[metric::kGpuPcieWidthMax], 1);
           })}};
}

bool meets(Fact::Kind kind, const std::string& value, const std::string& wanted) {
  if (kind == Fact::Kind::text) return words_of(lower_case(value)) == words_of(lower_case(wanted));
  if (kind == Fact::Kind::version)
    return value == wanted || value.starts_with(wanted + '.') || value.starts_with(wanted + '-');
  const std::optional<double> number = parse_number(wanted);
  if (!number) throw Error("'{}' is not a number", wanted);
  // Firmware and the kernel keep a little memory for themselves.
  return std::abs(parse_number(value).value_or(HUGE_VAL) - *number) <=
         (kind == Fact::Kind::size ? *number * 0.03 : 0);
}

}  // namespace

std::string specification_of(const Summary& idle) {
  std::string text =
      "# For wattmark doctor --expect. Leave out what may vary. A version may be shortened, as to "
      "580.\n";
  for (const Fact& fact : facts_of(idle)) {
    std::set<std::string> distinct;
    for (const auto& [owner, value] : fact.values) distinct.insert(value);
    if (distinct.contains("")) continue;
    JsonWriter json(0);
    if (distinct.size() > 1) json.open('[');
    for (const std::string& value : distinct) {
      if (fact.kind >= Fact::Kind::count) {
        json.number(parse_number(value).value_or(0));
      } else {
        json.text(value);
      }
    }
    if (distinct.size() > 1) json.close(']');
    text += strf("{}: {}", fact.key, json.finish());
  }
  return text;
}

Diagnostics check_specification(const Summary& idle, const Path& file) {
  const std::vector<Fact> facts = facts_of(idle);
  const std::vector<std::string> keys = transformed(facts, &Fact::key);
  const std::vector<YamlEntry> entries =
      read_yaml_mapping(read_file(file, size_t{1} << 20), file.string());
  if (entries.empty())
    throw Error("{} expects nothing. Write one on a good node with --write-expect", file.string());
  Diagnostics found;
  for (const YamlEntry& entry : entries) {
    try {
      const auto at =
          static_cast<size_t>(std::ranges::find(keys, lower_case(entry.key)) - keys.begin());
      if (at == keys.size())
        throw Error("it is not one of {}.{}", join(keys, ", "), suggestion(entry.key, keys));
      if (entry.values.empty()) throw Error("it has no value");
      std::map<std::string, std::vector<std::string>> owners;
      for (const auto& [owner, value] : facts[at].values) owners[value].push_back(owner);
      for (const auto& [value, alike] : owners) {
        const auto is_met = [&, &own = value](const std::string& wanted) {
          return meets(facts[at].kind, own, wanted);
        };
        if (std::ranges::any_of(entry.values, is_met)) continue;
        found.push_back(
            {DiagnosticKind{"expect_" + keys[at], Severity::problem},
             strf("{} is {} on {}, and should be {}.", keys[at], value.empty() ? "unknown" : value,
                  join(alike, ", "), join(entry.values, " or ")),
             strf("Fix the node, or change line {} of {}.", entry.line, file.string())});
      }
    } catch (const Error& error) {
      throw Error("{}:{}: {}: {}", file.string(), entry.line, entry.key, error.what());
    }
  }
  if (found.empty()) found.push_back({check::kExpect, strf("It meets {}.", file.string())});
  return found;
}

}  // namespace wattmark
