// Manual pages and completions, made from the same tables as --help so that they cannot go stale.

#include <map>

#include "cli/options.hpp"
#include "model/run.hpp"
#include "model/strf.hpp"
#include "os/files.hpp"

namespace wattmark {
namespace {

using Words = std::vector<std::string>;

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
  for (const char c : text)
    result += c == '\\' ? "\\e" : c == '-' ? "\\-" : c == '\'' ? "\\(aq" : std::string(1, c);
  return result;
}

std::string page_name(const Subcommand& command) {
  std::string name = strf("wattmark-{}", command.name);
  std::replace(name.begin(), name.end(), ' ', '-');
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
  if (!command.operand_name.empty())
    text += strf(".TP\n\\fI{}\\fR\n{}\n", roff(command.operand_name), roff(command.operand_help));
  for (const Option& option : command.options)
    text += strf(".TP\n\\fB\\-\\-{}\\fR \\fI{}\\fR\n{}\n", roff(option.name),
                 roff(option.placeholder), roff(option.help));
  return text;
}

void write_pages(const std::vector<Subcommand>& all, const Path& folder) {
  std::string list = ".SH COMMANDS\n";
  for (const Subcommand& each : all) {
    const std::string name = page_name(each);
    list += strf(".TP\n\\fB{}\\fR(1)\n{}\n", roff(name), roff(each.purpose));
    replace_file(
        folder / (name + ".1"),
        page(name, each.purpose, strf("wattmark {} [OPTIONS] {}", each.name, each.operands_usage()),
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

/// The words that may follow no word, or a group's.
std::map<std::string, Words> next_words(const std::vector<Subcommand>& all) {
  std::map<std::string, Words> next;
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
    Words names{"--help"};
    for (const Option& option : each.options) names.push_back(strf("--{}", option.name));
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
    const auto count = std::count(each.name.begin(), each.name.end(), ' ') + 1;
    cases += strf("  '{0} '*)\n    shift {1} words && ((CURRENT -= {1}))\n    _arguments -S",
                  each.name, count);
    for (const Option& option : each.options)
      cases +=
          strf(" \\\n      \"{}--{}[{}]{}\"", option.repeats ? "*" : "", option.name,
               escaped(option.help, "[]\"$`"), option.placeholder.empty() ? "" : ":value:_files");
    cases += " '*:file:_files' ;;\n";
  }
  return strf("#compdef wattmark\ncase \"${{words[2,CURRENT-1]}} \" in\n{}esac\n", cases);
}

int reference(const Arguments& arguments) {
  std::vector<Subcommand> all = all_subcommands();
  std::erase_if(all, [](const Subcommand& each) { return each.purpose.empty(); });
  for (Subcommand& each : all)
    each.options.insert(each.options.end(), {option::kLogLevel, option::kQuiet});
  const auto folder = [&](const char* name) {
    Path path = Path(arguments.operands[0]) / name;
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
          .operand_name = "DIR",
          .operand_help = "Manual pages and completions are written under it",
          .run = reference};
}

}  // namespace wattmark
