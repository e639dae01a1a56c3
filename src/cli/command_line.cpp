// A command line is read in parts: up to the command's name, up to its second word if it has one,
// and then the rest. CLI11's own subcommands and positionals are not used, because they would take
// an operand such as `show` or `++` for syntax, and split one such as `[a,b]`.

#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <utility>

#include "model/error.hpp"
#include "model/run.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr Flag kHelp{"help", "Print this help"};

bool looks_like_option(const std::string& argument) {
  return argument.starts_with('-') && argument != "-";
}

/// Moves the values of `options` into `parsed`, and leaves everything else in `arguments`.
void take_options(const OptionList& options, bool stops_at_operand,
                  std::vector<std::string>& arguments, Parsed& parsed) {
  // The extra "--" is what an option at the very end takes as its value.
  arguments.emplace_back("--");
  std::vector<std::string> unread(arguments.rbegin(), arguments.rend());
  CLI::App app;
  app.allow_extras()->prefix_command(stops_at_operand)->set_help_flag();
  for (const AnyOption& option : options) {
    const std::string names = option == kHelp ? "-h,--help" : option.dashed();
    CLI::Option* parser =
        option.is_flag() ? app.add_flag(names)->disable_flag_override() : app.add_option(names);
    parser->trigger_on_parse()->each([&](std::string value) {
      // CLI11 takes the next argument as the value even if it is "--", or follows "--name=".
      const size_t last = arguments.size() - unread.size() - 1;
      if (value == arguments[last] && (value == "--" || arguments[last - 1].ends_with('=')))
        unread.push_back(std::exchange(value, ""));
      if (option.is(option::kSecret)) parsed.secrets.push_back(value);
      if (value.empty()) parsed.without_value = option;
      parsed.settings.give(option, value);
    });
  }
  try {
    app.parse(unread);
  } catch (const CLI::ParseError& error) {
    throw Error("{}", error.what());
  }
  arguments = app.remaining();
  arguments.pop_back();
}

std::string hint_for_option(const std::string& name, const Subcommand& subcommand) {
  const std::vector<std::string> known = transformed(subcommand.all_options(), &AnyOption::dashed);
  if (std::string hint = suggestion(name, known); !hint.empty()) return hint;
  if (name == "--out" && is_in("--output", known)) return " Did you mean '--output'?";
  std::string hint = strf(" See wattmark {} --help", subcommand.name);
  if (contains(subcommand.operands.name, "-- COMMAND")) return hint + ". A command goes after --";
  return is_in("--set", known) ? hint + ". A parameter is given as --set KEY=VALUE" : hint;
}

/// `rest` is what remains once the known options have been removed.
void set_operands(const Subcommand& subcommand, std::vector<std::string> rest, Settings& settings) {
  const bool starts_command = subcommand.operands.count == Operands::command && !rest.empty() &&
                              !looks_like_option(rest[0]);
  const auto first = std::ranges::find_if(rest, looks_like_option);
  if (first != rest.end() && !starts_command) {
    if (*first != "--") {
      const std::string name = first->substr(0, first->find('='));
      throw Error("unknown option '{}'.{}", name, hint_for_option(name, subcommand));
    }
    settings.has_double_dash = true;
    settings.operands_before_dash = first - rest.begin();
    rest.erase(first);
  }
  settings.operands = std::move(rest);
}

void check_operands(const Subcommand& subcommand, const Settings& settings) {
  const std::vector<std::string>& operands = settings.operands;
  const Operands::Count count = subcommand.operands.count;
  if (count == Operands::none && !operands.empty())
    throw Error("{} takes only options, and '{}' is not one", subcommand.name, operands[0]);
  const bool needs_one = count == Operands::one || count == Operands::at_least_one ||
                         (count == Operands::command && !settings.is_given(option::kImage));
  if (needs_one && operands.empty()) {
    throw Error("{} needs a {}, as in: {}", subcommand.name, subcommand.operands.name,
                subcommand.example);
  }
  if (operands.size() > 1 && (count == Operands::one || count == Operands::at_most_one)) {
    throw Error("{} takes one {}, and '{}' is a second", subcommand.name, subcommand.operands.name,
                operands[1]);
  }
}

std::string help_for(const Subcommand& subcommand) {
  const auto line = [](std::string_view name, std::string_view help) {
    return strf("  {:<23} {}\n", name, help);
  };
  std::string lines;
  if (!subcommand.operands.name.empty())
    lines = '\n' + line(subcommand.operands.name, subcommand.operands.help);
  lines += "\nOptions:\n" + line("-h,--help", kHelp.help);
  for (const AnyOption& option : subcommand.all_options())
    lines += line(strf("{} {}", option.dashed(), option.value_name), option.help);
  return strf("{}\n\nUsage: wattmark {} [OPTIONS] {}\n{}\nExample:\n  {}\n", subcommand.purpose,
              subcommand.name, subcommand.operands.usage(), lines, subcommand.example);
}

std::string overview_of(const std::vector<SubcommandGroup>& groups) {
  std::string lines;
  for (const auto& [heading, subcommands] : groups) {
    lines += strf("{}:\n", heading);
    for (const Subcommand& each : subcommands) {
      if (!each.purpose.empty()) lines += strf("  {:<17}{}\n", each.name, each.purpose);
    }
    lines += '\n';
  }
  return strf(
      "Measures the time, energy and carbon of a job, and says how far to trust them.\n\n"
      "Usage: wattmark COMMAND [OPTIONS]\n\n{}"
      "Each command takes --help. wattmark --version gives the version.\n\nExample:\n  {}\n",
      lines, groups[0].subcommands[0].example);
}

std::vector<std::string> listed_names(const std::vector<Subcommand>& subcommands) {
  std::vector<std::string> names;
  for (const Subcommand& each : subcommands) {
    if (!each.purpose.empty()) names.emplace_back(each.name);
  }
  return names;
}

Subcommand subcommand_named(const std::string& name, const std::vector<Subcommand>& all) {
  std::vector<std::string> names = listed_names(all);
  for (const Subcommand& each : all) {
    if (each.name == name) return each;
    names.emplace_back(each.name.substr(0, each.name.find(' ')));
  }
  if (looks_like_option(name))
    throw Error("'{}' comes before any command. Begin with one, as in: {}", name, all[0].example);
  const std::string hint = suggestion(name, names);
  throw Error("unknown command '{}'.{}", name, hint.empty() ? " See wattmark --help" : hint);
}

}  // namespace

Parsed parse_command_line(std::vector<std::string> arguments, int& failure_status) {
  const auto is_help = [](const std::string& argument) {
    return argument == "--help" || argument == "-h";
  };
  const std::vector<Subcommand> all = all_subcommands();
  Parsed parsed;
  take_options(option::kForEveryCommand, true, arguments, parsed);
  if (arguments.empty())
    throw Error("no command was given. Try wattmark run -- COMMAND, or wattmark --help");
  std::string name = arguments[0];
  arguments.erase(arguments.begin());
  if (name == "--version") return {.reply = version_line() + '\n'};
  if (name == "help" || is_help(name)) return {.reply = overview_of(subcommand_groups())};

  std::vector<Subcommand> group = all;
  std::erase_if(group, [&](const Subcommand& each) { return !each.name.starts_with(name + ' '); });
  if (!group.empty()) {
    take_options(option::kForEveryCommand, true, arguments, parsed);
    const auto second = std::find_if_not(arguments.begin(), arguments.end(), looks_like_option);
    if (second == arguments.end()) {
      if (!arguments.empty() && is_help(arguments.back()))
        return {.reply = overview_of({{"Commands", group}})};
      throw Error("{} needs a second word: {}", name, join(listed_names(group), ", "));
    }
    name += ' ' + *second;
    arguments.erase(second);
  }

  parsed.subcommand = subcommand_named(name, all);
  const Subcommand& subcommand = parsed.subcommand;
  if (const auto& other = subcommand.failure_status_with;
      other && is_in(other->first.dashed(), arguments))
    parsed.subcommand.failure_status = other->second;
  failure_status = subcommand.failure_status;
  take_options(list_of(subcommand.all_options(), kHelp),
               subcommand.operands.count == Operands::command, arguments, parsed);
  set_operands(subcommand, std::move(arguments), parsed.settings);
  if (const std::optional<AnyOption>& option = parsed.without_value)
    throw Error("{0} needs a value: {0} {1}", option->dashed(), option->value_name);
  if (parsed.settings.is_on(kHelp)) {
    const auto more = subcommand.help_on_operands;
    return {.reply =
                help_for(subcommand) + (more != nullptr ? more(parsed.settings.operands) : "")};
  }
  check_operands(subcommand, parsed.settings);
  return parsed;
}

Parsed parse_like_argparse(const Subcommand& program, const std::vector<std::string>& arguments) {
  const OptionList options = list_of(program.options, kHelp);
  Parsed parsed{.subcommand = program};
  for (auto next = arguments.begin(); next != arguments.end();) {
    const std::string& argument = *next++;
    const std::string name = argument == "-h" ? "--help" : argument.substr(0, argument.find('='));
    OptionList found = options;
    std::erase_if(found, [&](const AnyOption& each) {
      return name.size() < 3 || !each.dashed().starts_with(name);
    });
    if (found.size() != 1)
      throw Error("{} option '{}'. See {} --help", found.empty() ? "unknown" : "ambiguous", name,
                  program.name);
    const AnyOption& option = found[0];
    if (contains(argument, "=")) {
      if (option.is_flag()) throw Error("{} takes no value", option.dashed());
      parsed.settings.give(option, argument.substr(name.size() + 1));
    } else if (!option.is_flag() && (next == arguments.end() || next->starts_with("--"))) {
      throw Error("{} takes a value", option.dashed());
    } else {
      parsed.settings.give(option, option.is_flag() ? "true" : *next++);
    }
  }
  if (!parsed.settings.is_on(kHelp)) return parsed;
  std::string lines;
  for (const AnyOption& each : options)
    lines += strf("  {:<26}{}\n", strf("{} {}", each.dashed(), each.value_name), each.help);
  return {.reply = strf("{}\n\nUsage: {} [OPTIONS]\n\nOptions:\n{}\nExample:\n  {}\n",
                        program.purpose, program.name, lines, program.example)};
}

}  // namespace wattmark
