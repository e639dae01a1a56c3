#include "bench/manifest.hpp"

#include <set>

#include "bench/step.hpp"
#include "formats/pattern.hpp"
#include "formats/tool_output.hpp"
#include "formats/yaml_mapping.hpp"
#include "model/error.hpp"
#include "text/numbers.hpp"
#include "text/placeholders.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

using Strings = std::vector<std::string>;

const Pattern& placeholder() {
  static const Pattern pattern(R"((\$?)\{([a-z_][a-z0-9_]*)\})");
  return pattern;
}

Strings placeholders_in(const std::string& text) {
  Strings names;
  for (const Match& match : placeholder().all(text)) {
    if (match.groups[1].empty()) names.push_back(match.text(2));
  }
  return names;
}

const std::string& one_of(std::string_view what, const std::string& word, const Strings& known) {
  if (is_in(word, known)) return word;
  const std::string hint = suggestion(word, known);
  throw Error("unknown {} '{}'.{}", what, word,
              hint.empty() ? " Known: " + join(known, ", ") : hint);
}

const std::string& scalar(const YamlEntry& entry) {
  if (entry.kind == YamlEntry::Kind::list || entry.values.empty())
    throw Error("it takes one value");
  return entry.values[0];
}

const Strings& list(const YamlEntry& entry) {
  if (entry.kind != YamlEntry::Kind::list || entry.values.empty())
    throw Error("it takes a list, such as [program, --option, value]. No shell splits it");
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

void set_member(Strings& names, const std::string& name, bool is_member) {
  std::erase(names, name);
  if (is_member) names.push_back(name);
}

class ManifestParser {
 public:
  ManifestParser(std::string_view bytes, const std::string& file)
      : entries_(read_yaml_mapping(bytes, file)) {
    manifest_.file = file;
  }

  Manifest parse() {
    std::set<std::string> seen;
    for (const YamlEntry& entry : entries_) {
      if (entry.key == "name" && !entry.values.empty())
        manifest_.traits = default_traits(entry.values[0]);
    }
    for (const YamlEntry& entry : entries_) {
      with_location(entry, [&] {
        if (!seen.insert(entry.key).second) throw Error("it is given twice");
        read_entry(entry);
      });
    }
    if (!has("name")) throw Error("{}:1: name: it is missing", manifest_.file);
    if (!has("command") && !has("image"))
      throw Error("{}:1: command: it is missing", manifest_.file);
    for (const YamlEntry& entry : entries_) with_location(entry, [&] { cross_check(entry); });
    add_default_server();
    if (manifest_.tools.empty())
      manifest_.tools = {manifest_.command.empty() ? manifest_.name : manifest_.command[0]};
    return std::move(manifest_);
  }

 private:
  template <class Work>
  void with_location(const YamlEntry& entry, Work work) const {
    try {
      work();
    } catch (const Error& error) {
      throw Error("{}:{}: {}: {}", manifest_.file, entry.line, entry.key, error.what());
    }
  }

  void read_entry(const YamlEntry& entry) {
    const std::vector<std::string_view> parts = split(entry.key, '.');
    const std::string key(parts[0]);
    one_of("key", key, {"name",    "purpose",  "duration",   "install",    "standard",   "tools",
                        "image",   "step",     "parameters", "command",    "version",    "reader",
                        "metrics", "headline", "phases",     "efficiency", "retry_when", "trials",
                        "timeout", "topology", "uses_gpus",  "precision",  "service",    "server"});
    const bool is_table =
        key == "parameters" || key == "metrics" || key == "phases" || key == "efficiency";
    size_t depth = is_table ? 3 : 1;
    if (key == "version" || key == "trials" || key == "service" || key == "server") depth = 2;
    if (parts.size() != depth) {
      if (is_table) throw Error("it takes lines of the form 'NAME: {{key: value, ...}}'");
      throw Error("it takes {}", depth == 1 ? "a value" : "keys and values");
    }
    if (depth == 1) return read_top_level(key, entry);
    const std::string name(parts[1]);
    const std::string field(parts.back());
    if (key == "version") return read_version(field, entry);
    if (key == "trials") return read_trials(field, entry);
    if (key == "service") return read_service(field, entry);
    if (key == "server") return read_server(field, entry);
    check_name(name);
    // An item's entries are adjacent, so a new name starts a new item.
    const auto item_in = [&](auto& items) -> auto& {
      if (items.empty() || items.back().name != name) items.emplace_back().name = name;
      return items.back();
    };
    if (key == "parameters") return read_parameter(item_in(manifest_.parameters), field, entry);
    if (key == "phases") {
      PhaseRule& rule = item_in(manifest_.phases);
      rule.is_end = one_of("key", field, {"starts_at", "ends_at"}) == "ends_at";
      rule.regex = regex(entry, rule.is_end ? 1 : 0);
      return;
    }
    if (is_reserved_name(name))
      throw Error("the name '{}' is kept for wattmark's own metrics", name);
    if (key == "efficiency") return read_efficiency(item_in(manifest_.efficiencies), field, entry);
    read_metric(item_in(manifest_.metrics), field, entry);
  }

  void read_top_level(const std::string& key, const YamlEntry& entry) {
    Strings readers;
    for (const ToolReader& reader : tool_readers()) readers.emplace_back(reader.name);
    if (key == "name") check_name(manifest_.name = scalar(entry));
    if (key == "purpose") manifest_.purpose = scalar(entry);
    if (key == "duration") manifest_.duration = scalar(entry);
    if (key == "install") manifest_.install = scalar(entry);
    if (key == "standard") manifest_.is_standard = parse_switch(scalar(entry));
    if (key == "tools") manifest_.tools = list(entry);
    if (key == "image") manifest_.image = scalar(entry);
    if (key == "step") manifest_.step = one_of("step", scalar(entry), step_names());
    if (key == "command") manifest_.command = list(entry);
    if (key == "reader") manifest_.reader = one_of("reader", scalar(entry), readers);
    if (key == "headline")
      manifest_.headline =
          entry.kind == YamlEntry::Kind::list ? list(entry) : Strings{scalar(entry)};
    if (key == "retry_when") manifest_.retry_when = regex(entry, 0);
    if (key == "timeout") manifest_.timeout = parse_duration(scalar(entry));
    BenchmarkTraits& traits = manifest_.traits;
    if (key == "topology") {
      const Strings names(kTopologyNames.begin(), kTopologyNames.end());
      traits.topology = static_cast<Topology>(
          std::ranges::find(names, one_of("topology", scalar(entry), names)) - names.begin());
    }
    if (key == "uses_gpus") traits.uses_gpus = parse_switch(scalar(entry));
    if (key == "precision")
      traits.precision = one_of("precision", scalar(entry), {"fp64", "fp32", "fp16", "bf16"});
  }

  void read_service(const std::string& field, const YamlEntry& entry) {
    one_of("key", field, {"command", "ready_when", "ready_url", "timeout"});
    ServiceCommand& service = manifest_.service ? *manifest_.service : manifest_.service.emplace();
    if (field == "command") service.command = list(entry);
    if (field == "ready_when") service.ready_when = regex(entry, 0);
    if (field == "ready_url") service.ready_url = scalar(entry);
    if (field == "timeout") service.timeout = parse_duration(scalar(entry));
  }

  void read_server(const std::string& field, const YamlEntry& entry) {
    one_of("key", field, {"command", "ready_when"});
    ServiceCommand& server = manifest_.server ? *manifest_.server : manifest_.server.emplace();
    if (field == "command") server.command = list(entry);
    if (field == "ready_when") server.ready_when = regex(entry, 0);
  }

  /// A pair that names no server gets iperf3's if it reads iperf3, or if only its name, `network`,
  /// makes it a pair.
  void add_default_server() {
    if (manifest_.traits.topology != Topology::pairs || manifest_.server ||
        (manifest_.reader != "iperf3" && has("topology")))
      return;
    manifest_.server = {{"iperf3", "--server", "--bind", "{server}", "--port",
                         manifest_.parameter("port") != nullptr ? "{port}" : "5201", "--interval",
                         "0", "--forceflush"},
                        "listening"};
    if (!has("uses_gpus")) manifest_.traits.uses_gpus = false;
  }

  void read_version(const std::string& field, const YamlEntry& entry) {
    one_of("key", field, {"command", "old", "old_command"});
    if (field == "command") manifest_.version_command = list(entry);
    if (field == "old") manifest_.old_version = regex(entry, 0);
    if (field == "old_command") manifest_.old_command = list(entry);
  }

  void read_trials(const std::string& field, const YamlEntry& entry) {
    one_of("key", field, {"least", "most", "budget", "precision"});
    if (field == "least") manifest_.trials.least = positive_count(entry);
    if (field == "most") manifest_.trials.most = positive_count(entry);
    if (field == "budget") manifest_.trials.budget = parse_duration(scalar(entry));
    if (field != "precision") return;
    const auto [number, unit] = split_unit(scalar(entry));
    if (unit != "%" || !(parse_number(number) > 0.0))
      throw Error("'{}' is not a percentage such as 1%", scalar(entry));
    manifest_.trials.precision = parse_number(number).value_or(0) / 100;
  }

  void read_parameter(Parameter& parameter, const std::string& field, const YamlEntry& entry) {
    one_of("key", field,
           {"type", "default", "optional", "quick", "help", "choices", "affects_work",
            "fits_machine"});
    if (field == "affects_work")
      set_member(manifest_.traits.incidental_parameters, parameter.name,
                 !parse_switch(scalar(entry)));
    if (field == "fits_machine")
      set_member(manifest_.traits.fitted_parameters, parameter.name, parse_switch(scalar(entry)));
    if (placeholders_in('{' + parameter.name + '}').empty())
      throw Error("a parameter's name has only a to z, digits and '_'");
    if (field == "type") parameter.type = one_of("type", scalar(entry), Parameter::types());
    if (field == "default") parameter.default_value = scalar(entry);
    if (field == "optional") parameter.is_optional = parse_switch(scalar(entry));
    if (field == "quick") parameter.quick = scalar(entry);
    if (field == "help") parameter.help = scalar(entry);
    if (field == "choices") parameter.choices = list(entry);
  }

  static void read_metric(MetricRule& rule, const std::string& field, const YamlEntry& entry) {
    one_of("key", field, {"unit", "better", "regex", "take", "scale", "role"});
    if (field == "role") {
      const Named<MetricRole> roles{{"rate", MetricRole::rate},
                                    {"time", MetricRole::time},
                                    {"amount", MetricRole::amount},
                                    {"level", MetricRole::level}};
      rule.role = *find(roles, one_of("role", scalar(entry), {"rate", "time", "amount", "level"}));
    }
    if (field == "unit") rule.unit = scalar(entry);
    if (field == "regex") rule.regex = regex(entry, 1);
    if (field == "scale")
      rule.scale = parse_number(Parameter{.type = "number"}.checked(scalar(entry))).value_or(1);
    if (field == "better") {
      const bool is_higher = one_of("direction", scalar(entry), {"higher", "lower"}) == "higher";
      rule.better = is_higher ? Better::higher : Better::lower;
    }
    if (field != "take") return;
    rule.take = scalar(entry);
    if (!find_in(rule.take, R"(^p[1-9]\d?(\.\d+)?$)"))
      one_of("way to take", rule.take, {"last", "first", "mean", "sum", "min", "max", "p50"});
  }

  static void read_efficiency(Efficiency& rule, const std::string& field, const YamlEntry& entry) {
    one_of("key", field, {"energy_per", "per_watt", "phase", "unit"});
    if (field == "phase") rule.phase = scalar(entry);
    if (field == "unit") rule.unit = scalar(entry);
    if (field == "energy_per" || field == "per_watt") rule.rate = scalar(entry);
    if (field == "per_watt") rule.is_per_watt = true;
  }

  bool has(const std::string& key) const {
    return std::ranges::count(entries_, key, &YamlEntry::key) > 0;
  }

  void cross_check(const YamlEntry& entry) const {
    const std::string& key = entry.key;
    const std::string parent = key.substr(0, key.rfind('.') + 1);
    if (key.starts_with("metrics.") && !has(parent + "regex"))
      throw Error("this metric has no regex");
    if (key.starts_with("efficiency.") && has(parent + "per_watt") == has(parent + "energy_per"))
      throw Error("give energy_per or per_watt");
    if (parent == "service." && !has("service.command")) throw Error("this service has no command");
    if (key == "topology" || parent == "server.") check_topology(key);
    if (key == "version.old" && !has("version.old_command"))
      throw Error("it needs old_command beside it");
    if (key.starts_with("parameters.")) {
      const Parameter& parameter = *manifest_.parameter(split(key, '.')[1]);
      if (parameter.type.empty()) throw Error("this parameter has no type");
      // Paths are checked later, on the machine that runs the benchmark.
      const bool is_value = key == parent + "default" || key == parent + "quick";
      if (is_value && !parameter.is_path()) parameter.checked(scalar(entry));
    }
    if (key == "step") {
      for (const std::string& name : make_step(manifest_.step)->parameters()) {
        if (manifest_.parameter(name) == nullptr)
          throw Error("this step needs a parameter called {}", name);
      }
    }
    if (key.ends_with("command") || key == "service.ready_url" || key.starts_with("efficiency."))
      check_placeholders(entry.values);
    if (key != "headline" || !manifest_.reader.empty()) return;
    Strings known{std::string(metric::kWallTime.name), "score"};
    for (const MetricRule& rule : manifest_.metrics) known.push_back(rule.name);
    for (const std::string& name : manifest_.headline) one_of("metric", name, known);
  }

  void check_topology(const std::string& key) const {
    const Topology topology = manifest_.traits.topology;
    const bool has_hosts = manifest_.parameter("hosts") != nullptr;
    const bool has_server = manifest_.parameter("server") != nullptr;
    if (key != "topology") {
      if (!has("server.command")) throw Error("this server has no command");
      if (topology != Topology::pairs || !has_server)
        throw Error("it needs 'topology: pairs', and a parameter called server");
    }
    if (topology == Topology::pairs && !has_hosts && !has_server)
      throw Error("it needs a parameter called server or hosts, which cluster fills in");
    if (topology == Topology::all && !has_hosts)
      throw Error("it needs a parameter called hosts, which cluster fills in");
  }

  void check_placeholders(const Strings& arguments) const {
    Strings known{"tool", "folder", "bin"};
    for (const Parameter& parameter : manifest_.parameters) known.push_back(parameter.name);
    const std::vector<bool> is_script = which_are_scripts(arguments);
    for (size_t i = 0; i < arguments.size(); ++i) {
      for (const std::string& name : placeholders_in(arguments[i])) {
        one_of("parameter", name, known);
        if (is_script[i])
          throw Error(
              "{{{}}} would be read by a shell. Pass it as a further argument, and use \"$1\"",
              name);
      }
    }
  }

  std::vector<YamlEntry> entries_;
  Manifest manifest_;
};

}  // namespace

const Parameter* Manifest::parameter(std::string_view wanted) const {
  const auto found = std::ranges::find(parameters, wanted, &Parameter::name);
  return found != parameters.end() ? &*found : nullptr;
}

Manifest parse_manifest(std::string_view bytes, const std::string& file) {
  return ManifestParser(bytes, file).parse();
}

bool has_placeholder(const std::string& text, const std::string& name) {
  return is_in(name, placeholders_in(text));
}

std::string fill_placeholders(const std::string& text, const Named<std::string>& values) {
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
