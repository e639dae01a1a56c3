#include <list>

#include "cli/carbon_settings.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/plan.hpp"
#include "measure/results.hpp"

namespace wattmark {
namespace {

int import_files(const Arguments& arguments) {
  const Settings settings(arguments);
  const ImportOptions options = import_options_from(settings);
  // All are read before any is stored, so one bad file leaves no half of a set.
  std::vector<ForeignRun> files;
  for (const std::string& path : arguments.operands) {
    for (ForeignRun& run : read_foreign_file(path, options)) files.push_back(std::move(run));
  }

  NewFolder folder(destination_from(settings),
                   files.size() == 1 ? files[0].header.plan.name : settings.text("name", "import"));
  std::list<NewFolder> members;
  std::vector<Summary> runs;
  for (const ForeignRun& file : files) {
    const Path inside =
        folder.path() / strf("{:0{}}-{}", runs.size() + 1, std::to_string(files.size()).size(),
                             folder_name_for(file.header.plan.name));
    runs.push_back(file.store_in(
        files.size() == 1 ? folder : members.emplace_back(Destination{.exact = inside}, "")));
  }
  for (NewFolder& member : members) member.keep();
  folder.keep();

  if (runs.size() == 1) {
    print_result(runs[0], arguments);
  } else {
    print_result(gather(std::move(runs)), arguments);
  }
  if (!settings.is_quiet()) say_saved(folder.path().string());
  return 0;
}

}  // namespace

Subcommand import_subcommand() {
  return {.name = "import",
          .purpose = "Store other tools' saved output as runs",
          .example = "wattmark import gpu.csv --host node07 --timezone Europe/London",
          .operands = Subcommand::Operands::at_least_one,
          .operand_name = "FILE",
          .operand_help =
              "From nvidia-smi --query-gpu, sysbench, fio, iperf3,\n"
              "                          llama-bench, HPL, nccl-tests, hyperfine,\n"
              "                          Google Benchmark or iris-gpubench",
          .options = with_carbon_options({option::kOut, option::kName, option::kHost,
                                          option::kColumns, option::kGpuCount, option::kJson}),
          .run = import_files};
}

}  // namespace wattmark
