#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "cli/options.hpp"
#include "model/error.hpp"
#include "model/run.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

using Operands = Subcommand::Operands;

/// Where the subcommand's name is: after any of the options that every subcommand takes.
size_t name_position(const std::vector<std::string>& words) {
  size_t at = 0;
  while (at < words.size() && (words[at] == "--quiet" || words[at].starts_with("--log-level"))) {
    at += words[at] == "--log-level" ? 2 : 1;
  }
  return at;
}

std::vector<Subcommand> group_named(std::vector<Subcommand> all, const std::string& name) {
  std::erase_if(all, [&](const Subcommand& each) { return !each.name.starts_with(name + ' '); });
  return all;
}

/// Takes the operands out of `words`, so that the parser never sees or alters a workload's
/// arguments.
std::vector<std::string> take_operands(const Subcommand& subcommand,
                                       const std::vector<Option>& options,
                                       std::vector<std::string>& words) {
  std::vector<std::string> operands;
  std::vector<std::string> rest;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const bool is_operand = !word->starts_with('-') || *word == "-";
    if (*word == "--" || (is_operand && subcommand.operands == Operands::command)) {
      operands.insert(operands.end(), word + (is_operand ? 0 : 1), words.end());
      break;
    }
    (is_operand ? operands : rest).push_back(*word);
    if (is_operand || *word == "-h" || *word == "--help") continue;
    const std::string name = word->substr(0, word->find('='));
    std::vector<std::string> known;
    const Option* found = nullptr;
    for (const Option& option : options) {
      if (known.emplace_back(strf("--{}", option.name)) == name) found = &option;
    }
    if (found == nullptr) {
      const std::string hint = suggestion(name, known);
      throw Error("unknown option '{}'.{}", name,
                  hint.empty() ? strf(" See wattmark {} --help", subcommand.name) : hint);
    }
    if (found->placeholder.empty()) continue;
    // Value and option go on as one word, so that a value may start with a dash.
    if (name == *word && word + 1 != words.end() && word[1] != "--") rest.back() += '=' + *++word;
    if (rest.back().size() <= name.size() + 1)
      throw Error("{} needs a value: {} {}", name, name, found->placeholder);
  }
  words = std::move(rest);
  return operands;
}

void check_operands(const Subcommand& subcommand, const Arguments& arguments) {
  const std::vector<std::string>& operands = arguments.operands;
  const bool takes_one =
      subcommand.operands == Operands::one || subcommand.operands == Operands::at_most_one;
  if (subcommand.operands == Operands::none && !operands.empty())
    throw Error("{} takes only options, and '{}' is not one", subcommand.name, operands[0]);
  if (subcommand.operands == Operands::none) return;
  const bool image_will_do = subcommand.operands == Operands::command && arguments.has("image");
  if (operands.empty() && !image_will_do && subcommand.operands != Operands::at_most_one &&
      subcommand.operands != Operands::any) {
    throw Error("{} needs a {}, as in: {}", subcommand.name, subcommand.operand_name,
                subcommand.example);
  }
  if (operands.size() > 1 && takes_one) {
    throw Error("{} takes one {}, and '{}' is a second", subcommand.name, subcommand.operand_name,
                operands[1]);
  }
}

std::string help_for(const Subcommand& subcommand, CLI::App& app) {
  app.get_formatter()->column_width(26);
  const CLI::Formatter& formatter = dynamic_cast<CLI::Formatter&>(*app.get_formatter());
  const std::string operands =
      subcommand.operand_name.empty()
          ? ""
          : strf("\n  {:<23} {}\n", subcommand.operand_name, subcommand.operand_help);
  return strf("{}\n\nUsage: wattmark {} [OPTIONS] {}\n{}{}\nExample:\n  {}\n", subcommand.purpose,
              subcommand.name, subcommand.operands_usage(), operands,
              formatter.make_groups(&app, CLI::AppFormatMode::Normal), subcommand.example);
}

}  // namespace

std::vector<std::string> with_name_joined(const std::vector<Subcommand>& all,
                                          std::vector<std::string> words) {
  const size_t at = name_position(words);
  if (at >= words.size() || group_named(all, words[at]).empty()) return words;
  for (size_t next = at + 1; next < words.size(); ++next) {
    if (words[next].starts_with('-') || words[next - 1] == "--log-level") continue;
    words[at] += ' ' + words[next];
    words.erase(words.begin() + static_cast<std::ptrdiff_t>(next));
    break;
  }
  return words;
}

const Subcommand* find_subcommand(const std::vector<Subcommand>& all,
                                  const std::vector<std::string>& words) {
  const size_t at = name_position(words);
  for (const Subcommand& subcommand : all) {
    if (at < words.size() && words[at] == subcommand.name) return &subcommand;
  }
  return nullptr;
}

std::string answer_without_subcommand(const std::vector<Subcommand>& all,
                                      const std::vector<std::string>& words) {
  const size_t at = name_position(words);
  if (at >= words.size())
    throw Error("no command was given. Try wattmark run -- COMMAND, or wattmark --help");
  if (words[at] == "--version") return version_line() + '\n';
  const std::vector<Subcommand> group = group_named(all, words[at]);
  const std::vector<Subcommand>& listed = group.empty() ? all : group;
  std::vector<std::string> names;
  std::string lines;
  for (const Subcommand& subcommand : listed) {
    if (subcommand.purpose.empty()) continue;
    names.emplace_back(subcommand.name);
    lines += strf("  {:<17}{}\n", subcommand.name, subcommand.purpose);
  }
  const std::string& last = group.empty() ? words[at] : words.back();
  if (last != "--help" && last != "-h" && last != "help") {
    if (!group.empty()) throw Error("{} needs a second word: {}", words[at], join(names, ", "));
    for (const Subcommand& each : all) names.emplace_back(each.name.substr(0, each.name.find(' ')));
    const std::string hint = suggestion(words[at], names);
    throw Error("unknown command '{}'.{}", words[at], hint.empty() ? " See wattmark --help" : hint);
  }
  return strf(
      "Measures the time, energy and carbon of a job, and says how far to trust them.\n\n"
      "Usage: wattmark COMMAND [OPTIONS]\n\nCommands:\n{}\n"
      "Each command takes --help. wattmark --version gives the version.\n\nExample:\n  {}\n",
      lines, listed[0].example);
}

Parsed parse_arguments(const Subcommand& subcommand, std::vector<std::string> words) {
  words.erase(words.begin() + static_cast<std::ptrdiff_t>(name_position(words)));
  std::vector<Option> options = subcommand.options;
  options.insert(options.end(), {option::kLogLevel, option::kQuiet});
  Parsed parsed;
  parsed.arguments.operands = take_operands(subcommand, options, words);

  CLI::App app;
  app.set_help_flag("-h,--help", "Print this help");
  std::vector<const CLI::Option*> parsers;
  for (const Option& option : options) {
    const std::string name = strf("--{}", option.name);
    const std::string help(option.help);
    CLI::Option* parser =
        option.placeholder.empty()
            ? app.add_flag(name, help)->disable_flag_override()
            : app.add_option(name, help)->type_name(std::string(option.placeholder));
    parsers.push_back(parser->multi_option_policy(CLI::MultiOptionPolicy::TakeAll));
  }
  try {
    std::reverse(words.begin(), words.end());
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    parsed.help = help_for(subcommand, app);
    return parsed;
  } catch (const CLI::ParseError& error) {
    throw Error("{}", error.what());
  }
  for (size_t i = 0; i < options.size(); ++i) {
    const std::vector<std::string>& values = parsers[i]->results();
    if (values.empty()) continue;
    parsed.arguments.options[std::string(options[i].name)] =
        options[i].repeats ? values : std::vector{values.back()};
  }
  check_operands(subcommand, parsed.arguments);
  return parsed;
}

Parsed parse_like_argparse(const Subcommand& program, const std::vector<std::string>& words) {
  std::vector<Option> options = program.options;
  options.push_back({"help", "", "Print this help"});
  Parsed parsed;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::string name = *word == "-h" ? "--help" : word->substr(0, word->find('='));
    std::vector<Option> found = options;
    std::erase_if(found, [&](const Option& each) {
      return name.size() < 3 || !strf("--{}", each.name).starts_with(name);
    });
    if (found.size() != 1)
      throw Error("{} option '{}'. See {} --help", found.empty() ? "unknown" : "ambiguous", name,
                  program.name);
    const bool is_joined = contains(*word, "=");
    if (found[0].placeholder.empty()
            ? is_joined
            : !is_joined && (word + 1 == words.end() || word[1].starts_with("--")))
      throw Error("--{} takes {} value", found[0].name, is_joined ? "no" : "a");
    parsed.arguments.options[std::string(found[0].name)] = {found[0].placeholder.empty() ? "true"
                                                            : is_joined
                                                                ? word->substr(name.size() + 1)
                                                                : *++word};
  }
  if (!parsed.arguments.has("help")) return parsed;
  std::string lines;
  for (const Option& option : options)
    lines += strf("  {:<26}{}\n", strf("--{} {}", option.name, option.placeholder), option.help);
  parsed.help = strf("{}\n\nUsage: {} [OPTIONS]\n\nOptions:\n{}\nExample:\n  {}\n", program.purpose,
                     program.name, lines, program.example);
  return parsed;
}

}  // namespace wattmark
