// Manual pages and completions, made from the same tables as --help so that they cannot go stale.

#include <map>

#include "cli/command.hpp"
#include "model/run.hpp"
#include "model/strf.hpp"
#include "os/files.hpp"

namespace wattmark {
namespace {

std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) result += '\\';
    result += c;
  }
  return result;
}

std::string roff(std::string_view text) {
  std::string result = "\\&";
  for (const char c : text) {
    switch (c) {
      case '\\': result += "\\e"; break;
      case '-': result += "\\-"; break;
      case '\'': result += "\\(aq"; break;
      default: result += c;
    }
  }
  return result;
}

std::string page_name(const Subcommand& command) {
  std::string name = strf("wattmark-{}", command.name);
  std::ranges::replace(name, ' ', '-');
  return name;
}

std::string page(const std::string& name, std::string_view purpose, const std::string& usage,
                 const std::string& body, std::string_view example) {
  return strf(
      ".TH {0} 1 \"\" \"wattmark {1}\"\n.SH NAME\n{0} \\- {2}\n.SH SYNOPSIS\n{3}\n{4}"
      ".SH EXAMPLE\n.nf\n{5}\n.fi\n.SH SEE ALSO\nwattmark(1), and the manual in "
      "share/doc/wattmark\n",
      name, program_version(), purpose, roff(usage), body, roff(example));
}

std::string options_section(const Subcommand& command) {
  std::string text = ".SH OPTIONS\n";
  if (!command.operands.name.empty())
    text += strf(".TP\n\\fI{}\\fR\n{}\n", roff(command.operands.name), roff(command.operands.help));
  for (const AnyOption& option : command.options)
    text += strf(".TP\n\\fB\\-\\-{}\\fR \\fI{}\\fR\n{}\n", roff(option.name),
                 roff(option.value_name), roff(option.help));
  return text;
}

void write_pages(const std::vector<Subcommand>& all, const Path& folder) {
  std::string list = ".SH COMMANDS\n";
  for (const Subcommand& each : all) {
    const std::string name = page_name(each);
    list += strf(".TP\n\\fB{}\\fR(1)\n{}\n", roff(name), roff(each.purpose));
    replace_file(
        folder / (name + ".1"),
        page(name, each.purpose, strf("wattmark {} [OPTIONS] {}", each.name, each.operands.usage()),
             options_section(each), each.example));
  }
  list +=
      ".SH EXIT STATUS\nrun exits as its workload did. The others give 0 if all is fine, 1 if a "
      "check failed, 2 for bad usage or input, 3 if inconclusive, and 4 if not comparable.\n";
  replace_file(folder / "wattmark.1",
               page("wattmark", "measure the speed, energy and carbon of GPU machines and jobs",
                    "wattmark COMMAND [OPTIONS]", list, all[0].example));
  const Subcommand iris = iris_command();
  replace_file(folder / "iris-gpubench.1",
               page("iris-gpubench", iris.purpose, "iris-gpubench [OPTIONS]", options_section(iris),
                    iris.example));
}

/// The first words of commands, under "", and the second words under each group's name.
std::map<std::string, std::vector<std::string>> next_words(const std::vector<Subcommand>& all) {
  std::map<std::string, std::vector<std::string>> next;
  for (const Subcommand& each : all) {
    const size_t space = each.name.find(' ');
    const std::string first(each.name.substr(0, space));
    if (!next.contains(first)) next[""].push_back(first);
    if (space != std::string_view::npos) next[first].emplace_back(each.name.substr(space + 1));
  }
  return next;
}

std::string bash_completion(const std::vector<Subcommand>& all) {
  std::string cases;
  for (const auto& [before, words] : next_words(all))
    cases += strf("    '{} ') offer='{}' ;;\n", before, join(words, " "));
  for (const Subcommand& each : all) {
    std::vector<std::string> names{"--help"};
    for (const AnyOption& option : each.options) names.push_back(option.dashed());
    cases += strf("    '{} '*) [[ $2 != -* ]] || offer='{}' ;;\n", each.name, join(names, " "));
  }
  return strf(
      "_wattmark() {{\n  local offer= before=\"${{COMP_WORDS[*]:1:COMP_CWORD-1}} \"\n"
      "  [[ $before != *' -- '* ]] || return 0\n  case $before in\n{}  esac\n"
      "  mapfile -t COMPREPLY < <(compgen -W \"$offer\" -- \"$2\")\n}}\n"
      "complete -o default -F _wattmark wattmark\n",
      cases);
}

std::string zsh_completion(const std::vector<Subcommand>& all) {
  std::string cases;
  for (const auto& [before, words] : next_words(all))
    cases += strf("  '{} ') compadd {} ;;\n", before, join(words, " "));
  for (const Subcommand& each : all) {
    const auto count = std::ranges::count(each.name, ' ') + 1;
    cases += strf("  '{0} '*)\n    shift {1} words && ((CURRENT -= {1}))\n    _arguments -S",
                  each.name, count);
    for (const AnyOption& option : each.options)
      cases +=
          strf(" \\\n      \"{}--{}[{}]{}\"", option.is(option::kRepeats) ? "*" : "", option.name,
               escaped(option.help, "[]\"$`"), option.is_flag() ? "" : ":value:_files");
    cases += " '*:file:_files' ;;\n";
  }
  return strf("#compdef wattmark\ncase \"${{words[2,CURRENT-1]}} \" in\n{}esac\n", cases);
}

int reference(const Settings& settings) {
  std::vector<Subcommand> all = all_subcommands();
  std::erase_if(all, [](const Subcommand& each) { return each.purpose.empty(); });
  for (Subcommand& each : all) each.options = each.all_options();
  const auto folder = [&](const char* name) {
    Path path = Path(settings.operands[0]) / name;
    create_directories(path);
    return path;
  };
  write_pages(all, folder("man/man1"));
  replace_file(folder("bash-completion/completions") / "wattmark", bash_completion(all));
  replace_file(folder("zsh/vendor-completions") / "_wattmark", zsh_completion(all));
  return 0;
}

}  // namespace

Subcommand reference_subcommand() {
  return {.name = "reference",
          .example = "wattmark reference ~/.local/share",
          .operands = {Operands::one, "DIR", "Manual pages and completions are written under it"},
          .run = reference,
          .reads_settings = false};
}

}  // namespace wattmark
