#include "cli/catalogue_text.hpp"

#include "model/strf.hpp"
#include "present/table.hpp"
#include "text/json_writer.hpp"

namespace wattmark {

std::string catalogue_text(const std::vector<Invocation>& all, const Style& style) {
  std::string text;
  for (const Invocation& each : all) {
    const Manifest& manifest = each.manifest;
    std::vector<std::string> facts{manifest.purpose, manifest.duration,
                                   manifest.is_standard ? "in the standard suite" : ""};
    std::erase(facts, "");
    if (!text.empty()) text += '\n';
    text += labelled(style, Tone::strong, manifest.name, join(facts, "; "));
    text += each.obstacle.empty()
                ? labelled(style, Tone::good, "  ready",
                           "runs " + (each.image.empty() ? each.tool.name : each.image))
                : labelled(style, Tone::warning, "  not ready", each.obstacle);
    Table table({{"", Table::Kind::text}, {"", Table::Kind::text, 1}});
    for (const Parameter& parameter : manifest.parameters) {
      const std::string choices =
          parameter.choices.empty() ? "" : "One of " + join(parameter.choices, ", ");
      table.add({printable(strf("  {}={}", parameter.name,
                                parameter.usual.value_or("(" + parameter.type + ")"))),
                 printable(parameter.help.empty() ? choices : parameter.help)});
    }
    text += table.render(style);
  }
  return text;
}

std::string commands_text(const std::vector<Invocation>& all) {
  std::string text;
  for (const Invocation& each : all) {
    std::string remark =
        each.obstacle.empty() ? each.step->remark() : "would be skipped, because " + each.obstacle;
    if (each.container) remark.insert(0, strf("in {}{}", each.image, remark.empty() ? "" : ", "));
    text += strf("# {}{}{}\n{}\n", each.manifest.name, remark.empty() ? "" : ", ",
                 printable(remark), printable(command_line(each.command)));
  }
  return text;
}

std::string catalogue_json(const std::vector<Invocation>& all) {
  JsonWriter json(4);
  const auto put = [&](std::string_view key, std::string_view value) {
    json.key(key);
    json.text(value);
  };
  json.open('{');
  json.key("format");
  json.number(kFormat);
  json.key("benchmarks");
  json.open('[');
  for (const Invocation& each : all) {
    json.open('{');
    put("name", each.manifest.name);
    put("purpose", each.manifest.purpose);
    put("duration", each.manifest.duration);
    json.key("standard");
    json.truth(each.manifest.is_standard);
    json.key("ready");
    json.truth(each.obstacle.empty());
    if (!each.obstacle.empty()) put("reason", each.obstacle);
    if (!each.image.empty()) put("image", each.image);
    json.key("parameters");
    json.open('{');
    for (const auto& [name, value] : each.values.all) put(name, value);
    json.close('}');
    json.key("command");
    json.open('[');
    for (const std::string& word : each.command.arguments) json.text(word);
    json.close(']');
    json.close('}');
  }
  json.close(']');
  json.close('}');
  return json.finish();
}

}  // namespace wattmark
