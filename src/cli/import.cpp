#include <list>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/plan.hpp"
#include "results/results.hpp"

namespace wattmark {
namespace {

int import_files(const Settings& settings) {
  ImportOptions options = import_options_from(settings);
  options.tags = tags_from(settings);
  // All are read before any is stored, so that a bad file does not leave half a set behind.
  std::vector<ForeignRun> files;
  for (const std::string& path : settings.operands) {
    for (ForeignRun& run : read_foreign_file(path, options)) files.push_back(std::move(run));
  }

  NewFolder folder(destination_from(settings), files.size() == 1
                                                   ? files[0].header.plan.name
                                                   : settings.text(option::kName, "import"));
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
    print_result(runs[0], settings);
  } else {
    print_result(gather(std::move(runs)), settings);
  }
  if (!settings.is_quiet()) say_saved(folder.path().string());
  return 0;
}

}  // namespace

Subcommand import_subcommand() {
  return {
      .name = "import",
      .purpose = "Store other tools' saved output as runs",
      .example = "wattmark import gpu.csv --host node07 --timezone Europe/London",
      .operands =
          {Operands::at_least_one, "FILE",
           "From nvidia-smi --query-gpu, sysbench, fio, iperf3,\n"
           "                          llama-bench, HPL, nccl-tests, perftest, STREAM,\n"
           "                          likwid-bench, hyperfine, Google Benchmark, CodeCarbon or\n"
           "                          iris-gpubench"},
      .options = list_of(option::kOut, option::kName, option::kTag, option::kHost, option::kColumns,
                         option::kGpuCount, option::kJson, option::kForCarbon),
      .run = import_files};
}

}  // namespace wattmark
