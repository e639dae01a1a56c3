#include "bench/manifest.hpp"

#include <set>

#include "bench/step.hpp"
#include "formats/pattern.hpp"
#include "formats/tool_output.hpp"
#include "formats/yaml_mapping.hpp"
#include "model/error.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

using Words = std::vector<std::string>;

const Pattern& placeholder() {
  static const Pattern pattern(R"((\$?)\{([a-z_][a-z0-9_]*)\})");
  return pattern;
}

[[noreturn]] void refuse_word(std::string_view what, std::string_view word, const Words& known) {
  const std::string hint = suggestion(word, known);
  throw Error("unknown {} '{}'.{}", what, word,
              hint.empty() ? " Known: " + join(known, ", ") : hint);
}

const std::string& one_of(std::string_view what, const std::string& word, const Words& known) {
  if (!is_in(word, known)) refuse_word(what, word, known);
  return word;
}

const std::string& scalar(const YamlEntry& entry) {
  if (entry.kind == YamlEntry::Kind::list || entry.values.empty())
    throw Error("it takes one value");
  return entry.values[0];
}

const Words& list(const YamlEntry& entry) {
  if (entry.kind != YamlEntry::Kind::list || entry.values.empty()) {
    throw Error("it takes a list, such as [program, --option, value]. No shell splits it");
  }
  if (entry.has_nested_items)
    throw Error("each item must be text. Put quotes around one that starts with a brace");
  return entry.values;
}

std::string regex(const YamlEntry& entry, size_t groups) {
  if (Pattern(scalar(entry)).group_count() < groups)
    throw Error("it needs a group around the number, such as ([0-9.]+)");
  return scalar(entry);
}

int positive_count(const YamlEntry& entry) {
  return std::stoi(Parameter{.type = "integer"}.checked(scalar(entry)));
}

void check_name(std::string_view name) {
  if (!find_in(name, R"(\A[A-Za-z0-9_][A-Za-z0-9_-]*\z)"))
    throw Error("a name has only letters, digits, '_' and '-'");
}

void set_member(Words& names, const std::string& name, bool is_member) {
  std::erase(names, name);
  if (is_member) names.push_back(name);
}

class Parser {
 public:
  Parser(std::string_view bytes, const std::string& file)
      : entries_(read_yaml_mapping(bytes, file)) {
    made_.file = file;
  }

  Manifest parse() {
    std::set<std::string> seen;
    for (const YamlEntry& entry : entries_) {
      if (entry.key == "name" && !entry.values.empty())
        made_.traits = default_traits(entry.values[0]);
    }
    for (const YamlEntry& entry : entries_) {
      blame(entry, [&] {
        if (!seen.insert(entry.key).second) throw Error("it is given twice");
        take(entry);
      });
    }
    for (const char* key : {"name", "command"}) {
      const bool is_images = key == std::string_view("command") && seen.contains("image");
      if (!seen.contains(key) && !is_images)
        throw Error("{}:1: {}: it is missing", made_.file, key);
    }
    for (const YamlEntry& entry : entries_) blame(entry, [&] { cross_check(entry); });
    if (made_.tools.empty()) made_.tools = {made_.command.empty() ? made_.name : made_.command[0]};
    return std::move(made_);
  }

 private:
  template <class Work>
  void blame(const YamlEntry& entry, Work work) const {
    try {
      work();
    } catch (const Error& error) {
      throw Error("{}:{}: {}: {}", made_.file, entry.line, entry.key, error.what());
    }
  }

  void take(const YamlEntry& entry) {
    const std::vector<std::string_view> parts = split(entry.key, '.');
    const std::string key(parts[0]);
    one_of("key", key, {"name",    "purpose",  "duration",   "install",    "standard",   "tools",
                        "image",   "step",     "parameters", "command",    "version",    "reader",
                        "metrics", "headline", "phases",     "efficiency", "retry_when", "trials",
                        "timeout", "topology", "uses_gpus",  "precision",  "service"});
    const bool is_table =
        key == "parameters" || key == "metrics" || key == "phases" || key == "efficiency";
    size_t depth = is_table ? 3 : 1;
    if (key == "version" || key == "trials" || key == "service") depth = 2;
    if (parts.size() != depth) {
      throw Error("it takes {}", depth == 1 ? "a value"
                                 : is_table ? "lines of the form 'NAME: {key: value, ...}'"
                                            : "keys and values");
    }
    if (depth == 1) return take_top(key, entry);
    const std::string name(parts[1]);
    const std::string field(parts.back());
    if (key == "version") return take_version(field, entry);
    if (key == "trials") return take_trials(field, entry);
    if (key == "service") return take_service(field, entry);
    check_name(name);
    const auto named = [&](auto& items, auto name_of) -> auto& {
      if (items.empty() || name_of(items.back()) != name) name_of(items.emplace_back()) = name;
      return items.back();
    };
    const auto own_name = [](auto& item) -> std::string& { return item.name; };
    if (key == "parameters") return take_parameter(named(made_.parameters, own_name), field, entry);
    if (key == "phases") {
      PhaseRule& rule = named(made_.phases, own_name);
      rule.is_end = one_of("key", field, {"starts_at", "ends_at"}) == "ends_at";
      rule.regex = regex(entry, rule.is_end ? 1 : 0);
      return;
    }
    if (is_reserved_name(name))
      throw Error("the name '{}' is kept for wattmark's own metrics", name);
    if (key == "efficiency")
      return take_efficiency(named(made_.efficiencies, own_name), field, entry);
    take_metric(
        named(made_.metrics, [](MetricRule& rule) -> std::string& { return rule.pattern.name; }),
        field, entry);
  }

  void take_top(const std::string& key, const YamlEntry& entry) {
    Words readers;
    for (const ToolReader& reader : tool_readers()) readers.emplace_back(reader.name);
    if (key == "name") check_name(made_.name = scalar(entry));
    if (key == "purpose") made_.purpose = scalar(entry);
    if (key == "duration") made_.duration = scalar(entry);
    if (key == "install") made_.install = scalar(entry);
    if (key == "standard") made_.is_standard = parse_switch(scalar(entry));
    if (key == "tools") made_.tools = list(entry);
    if (key == "image") made_.image = scalar(entry);
    if (key == "step") made_.step = one_of("step", scalar(entry), step_names());
    if (key == "command") made_.command = list(entry);
    if (key == "reader") made_.reader = one_of("reader", scalar(entry), readers);
    if (key == "headline")
      made_.headline = entry.kind == YamlEntry::Kind::list ? list(entry) : Words{scalar(entry)};
    if (key == "retry_when") made_.retry_when = regex(entry, 0);
    if (key == "timeout") made_.timeout = parse_duration(scalar(entry));
    BenchmarkTraits& traits = made_.traits;
    if (key == "topology") {
      const bool is_pairs = one_of("topology", scalar(entry),
                                   {kTopologyNames.begin(), kTopologyNames.end()}) == "pairs";
      traits.topology = is_pairs ? Topology::pairs : Topology::node;
    }
    if (key == "uses_gpus") traits.uses_gpus = parse_switch(scalar(entry));
    if (key == "precision")
      traits.precision = one_of("precision", scalar(entry), {"fp64", "fp32", "fp16", "bf16"});
  }

  void take_service(const std::string& field, const YamlEntry& entry) {
    one_of("key", field, {"command", "ready_when", "timeout"});
    ServiceCommand& service = made_.service ? *made_.service : made_.service.emplace();
    if (field == "command") service.command = list(entry);
    if (field == "ready_when") service.ready_when = regex(entry, 0);
    if (field == "timeout") service.timeout = parse_duration(scalar(entry));
  }

  void take_version(const std::string& field, const YamlEntry& entry) {
    one_of("key", field, {"command", "old", "old_command"});
    if (field == "command") made_.version_command = list(entry);
    if (field == "old") made_.old_version = regex(entry, 0);
    if (field == "old_command") made_.old_command = list(entry);
  }

  void take_trials(const std::string& field, const YamlEntry& entry) {
    one_of("key", field, {"least", "most", "budget", "precision"});
    if (field == "least") made_.trials.least = positive_count(entry);
    if (field == "most") made_.trials.most = positive_count(entry);
    if (field == "budget") made_.trials.budget = parse_duration(scalar(entry));
    if (field != "precision") return;
    const auto [number, unit] = split_unit(scalar(entry));
    if (unit != "%" || !(parse_number(number) > 0.0))
      throw Error("'{}' is not a percentage such as 1%", scalar(entry));
    made_.trials.precision = parse_number(number).value_or(0) / 100;
  }

  void take_parameter(Parameter& parameter, const std::string& field, const YamlEntry& entry) {
    one_of("key", field,
           {"type", "default", "quick", "help", "choices", "affects_work", "fits_machine"});
    if (field == "affects_work")
      set_member(made_.traits.incidental_parameters, parameter.name, !parse_switch(scalar(entry)));
    if (field == "fits_machine")
      set_member(made_.traits.fitted_parameters, parameter.name, parse_switch(scalar(entry)));
    if (placeholders_in('{' + parameter.name + '}').empty())
      throw Error("a parameter's name has only a to z, digits and '_'");
    if (field == "type") parameter.type = one_of("type", scalar(entry), Parameter::types());
    if (field == "default") parameter.usual = scalar(entry);
    if (field == "quick") parameter.quick = scalar(entry);
    if (field == "help") parameter.help = scalar(entry);
    if (field == "choices") parameter.choices = list(entry);
  }

  static void take_metric(MetricRule& rule, const std::string& field, const YamlEntry& entry) {
    one_of("key", field, {"unit", "better", "regex", "take", "scale", "role"});
    if (field == "role") {
      const Named<MetricRole> roles{{"rate", MetricRole::rate},
                                    {"time", MetricRole::time},
                                    {"amount", MetricRole::amount},
                                    {"level", MetricRole::level}};
      rule.role = *find(roles, one_of("role", scalar(entry), {"rate", "time", "amount", "level"}));
    }
    if (field == "unit") rule.pattern.unit = scalar(entry);
    if (field == "regex") rule.pattern.regex = regex(entry, 1);
    if (field == "scale")
      rule.scale = parse_number(Parameter{.type = "number"}.checked(scalar(entry))).value_or(1);
    if (field == "better") {
      rule.pattern.better = one_of("direction", scalar(entry), {"higher", "lower"}) == "higher"
                                ? Better::higher
                                : Better::lower;
    }
    if (field != "take") return;
    rule.take = scalar(entry);
    if (!find_in(rule.take, R"(^p[1-9]\d?(\.\d+)?$)"))
      one_of("way to take", rule.take, {"last", "first", "mean", "sum", "min", "max", "p50"});
  }

  static void take_efficiency(Efficiency& rule, const std::string& field, const YamlEntry& entry) {
    one_of("key", field, {"energy_per", "per_watt", "phase", "unit"});
    (field == "phase" ? rule.phase : field == "unit" ? rule.unit : rule.rate) = scalar(entry);
    rule.is_per_watt = rule.is_per_watt || field == "per_watt";
  }

  bool has(const std::string& key) const {
    return std::ranges::any_of(entries_, [&](const YamlEntry& entry) { return entry.key == key; });
  }

  void cross_check(const YamlEntry& entry) const {
    const std::string& key = entry.key;
    const std::string parent = key.substr(0, key.rfind('.') + 1);
    if (key.starts_with("metrics.") && !has(parent + "regex"))
      throw Error("this metric has no regex");
    if (key.starts_with("efficiency.") && has(parent + "per_watt") == has(parent + "energy_per"))
      throw Error("give energy_per or per_watt");
    if (parent == "service." && !has("service.command")) throw Error("this service has no command");
    if (key == "topology" && made_.traits.topology == Topology::pairs &&
        (made_.reader != "iperf3" || made_.parameter("server") == nullptr))
      throw Error(
          "pairs are tested against iperf3 servers, so it needs that reader and a parameter called "
          "server");
    if (key == "version.old" && !has("version.old_command"))
      throw Error("it needs old_command beside it");
    if (key.starts_with("parameters.")) {
      const Parameter& parameter = *made_.parameter(split(key, '.')[1]);
      if (parameter.type.empty()) throw Error("this parameter has no type");
      // Whether a path exists is a matter for the machine that runs it.
      const bool is_value = key == parent + "default" || key == parent + "quick";
      if (is_value && parameter.type != "file" && parameter.type != "folder")
        parameter.checked(scalar(entry));
    }
    for (const std::string& name : key == "step" ? make_step(made_.step)->parameters() : Words()) {
      if (made_.parameter(name) == nullptr)
        throw Error("this step needs a parameter called {}", name);
    }
    if (key.ends_with("command") || key.starts_with("efficiency."))
      check_placeholders(entry.values);
    if (key != "headline" || !made_.reader.empty()) return;
    Words known{std::string(metric::kWallTime.name), "score"};
    for (const MetricRule& rule : made_.metrics) known.push_back(rule.pattern.name);
    for (const std::string& name : made_.headline) one_of("metric", name, known);
  }

  void check_placeholders(const Words& words) const {
    Words known{"tool", "folder", "bin"};
    for (const Parameter& parameter : made_.parameters) known.push_back(parameter.name);
    bool follows_shell = false;
    bool is_script = false;
    for (const std::string& word : words) {
      for (const std::string& name : placeholders_in(word)) {
        one_of("parameter", name, known);
        if (is_script)
          throw Error(
              "{{{}}} would be read by a shell. Pass it as a further argument, and use \"$1\"",
              name);
      }
      if (is_script && !word.starts_with('-')) follows_shell = is_script = false;
      is_script = is_script || (follows_shell && find_in(word, "^-[a-z]*c[a-z]*$"));
      follows_shell = follows_shell || find_in(word, "(^|/)(ba|da|a|k|z|c|tc|fi)?sh$");
    }
  }

  std::vector<YamlEntry> entries_;
  Manifest made_;
};

}  // namespace

const Parameter* Manifest::parameter(std::string_view wanted) const {
  for (const Parameter& each : parameters) {
    if (each.name == wanted) return &each;
  }
  return nullptr;
}

Manifest parse_manifest(std::string_view bytes, const std::string& file) {
  return Parser(bytes, file).parse();
}

std::vector<std::string> placeholders_in(const std::string& text) {
  Words names;
  for (const Match& match : placeholder().all(text)) {
    if (match.groups[1].empty()) names.push_back(match.text(2));
  }
  return names;
}

std::string filled(const std::string& text, const Named<std::string>& values) {
  std::string result;
  size_t done = 0;
  for (const Match& match : placeholder().all(text)) {
    const std::string* value = find(values, match.groups[2]);
    if (value == nullptr || !match.groups[1].empty()) continue;
    const size_t at = match.groups[0].data() - text.data();
    result.append(text, done, at - done).append(*value);
    done = at + match.groups[0].size();
  }
  return result.append(text, done);
}

}  // namespace wattmark
