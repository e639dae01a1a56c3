#include "cli/command_line.hpp"
#include "cli/output.hpp"
#include "os/descriptor.hpp"
#include "os/signals.hpp"

int main(int argc, char** argv) {
  using namespace wattmark;
  reserve_standard_descriptors();
  take_over_signals();
  int failure_status = exit_status::kBadInput;
  try {
    const std::vector<std::string> given(argv + 1, argv + argc);
    std::vector<Subcommand> all{
        run_subcommand(),        bench_subcommand(),          mark_subcommand(),
        show_subcommand(),       list_subcommand(),           watch_subcommand(),
        import_subcommand(),     compare_subcommand(),        gate_subcommand(),
        report_subcommand(),     carbon_regions_subcommand(), carbon_fill_subcommand(),
        carbon_plan_subcommand()};
    for (Subcommand& each : baseline_subcommands()) all.push_back(std::move(each));
    const std::vector<std::string> words = with_name_joined(all, given);
    const Subcommand* subcommand = find_subcommand(all, words);
    if (subcommand == nullptr) {
      print(answer_without_subcommand(all, words));
      return 0;
    }
    failure_status = subcommand->failure_status;
    const Parsed parsed = parse_arguments(*subcommand, words);
    if (!parsed.help) return subcommand->run(parsed.arguments);
    print(*parsed.help);
    return 0;
  } catch (const std::exception& error) {
    say_error(error.what());
    return failure_status;
  }
}
