// A statement as plain text, as LaTeX, and as the metadata of a Hugging Face model card.

#include "model/error.hpp"
#include "present/quantities.hpp"
#include "sets/statement.hpp"
#include "text/json_writer.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

/// It needs no package, and prints the same in LaTeX's old font encoding.
std::string as_latex(std::string_view text) {
  std::string safe;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    switch (c) {
      case '\\': safe += "\\textbackslash{}"; break;
      case '~': safe += "\\textasciitilde{}"; break;
      case '^': safe += "\\textasciicircum{}"; break;
      case '<': safe += "\\textless{}"; break;
      case '>': safe += "\\textgreater{}"; break;
      case '|': safe += "\\textbar{}"; break;
      case '`': safe += "\\textasciigrave{}"; break;
      case '"': safe += "\\texttt{\\char34}"; break;
      default:
        if (contains("{}$&#_%", {&c, 1})) safe += '\\';
        safe += c;
        // Two of these in a row would become one dash or one quotation mark.
        if (contains("-',", {&c, 1}) && text.substr(i + 1).starts_with(c)) safe += "{}";
    }
  }
  return replace_all(safe, " CO2e", " CO\\textsubscript{2}e");
}

/// A JSON string is a YAML string too.
std::string yaml_entry(std::string_view key, const std::string& value) {
  if (value.empty()) return "";
  JsonWriter json(0);
  json.text(printable(value));
  return strf("  {}: {}", key, json.finish());
}

std::string model_card(const Statement& statement, const std::string& paragraph) {
  const Metric* carbon = statement.totals[metric::kCarbon];
  if (carbon == nullptr)
    throw Error("these runs have no carbon to put in a model card. wattmark carbon fill adds it");
  const auto hardware = transformed(statement.gpu_hours_by_model, [](const auto& each) {
    return strf("{} ({} GPU-hours)", each.first, figures(each.second));
  });
  // YAML 1.1 would take 1e-05 for text.
  std::string grams = strf("{:.9f}", carbon->value);
  if (carbon->value >= 1) grams = strf("{:.3f}", carbon->value);
  return strf("co2_eq_emissions:\n  emissions: {}\n", grams) +
         yaml_entry("source", strf("{}. {}", join(statement.tools, ", "), paragraph)) +
         yaml_entry("training_type", statement.training_type) +
         yaml_entry("geographical_location", join(statement.places, "; ")) +
         yaml_entry("hardware_used", join(hardware, ", "));
}

}  // namespace

std::string in_style(const Statement& statement, StatementStyle style) {
  std::vector<std::string> sentences = statement.findings;
  append(sentences, statement.assumptions);
  for (std::string& sentence : sentences) sentence = printable(sentence);
  switch (style) {
    case StatementStyle::latex: return join(transformed(sentences, as_latex), "\n") + '\n';
    case StatementStyle::model_card: return model_card(statement, join(sentences, " "));
    default: return join(sentences, " ") + '\n';
  }
}

}  // namespace wattmark
