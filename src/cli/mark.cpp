#include "cli/command.hpp"
#include "cli/output.hpp"
#include "model/error.hpp"
#include "model/job_message.hpp"
#include "os/environment.hpp"
#include "os/mailbox.hpp"
#include "results/results.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr Flag kEndPhase{"end", "End the phase, and begin no other"};
constexpr Option kRunToMark{"run", "PATH",
                            "From outside the job: the run, or a folder for its newest"};

JobMessage message_from(const Settings& settings) {
  if (settings.is_on(kEndPhase)) {
    if (!settings.operands.empty() || settings.is_given(option::kWork))
      throw Error("mark --end takes no NAME and no --work");
    return {"end"};
  }
  if (settings.operands.empty()) throw Error("mark needs a NAME, as in: wattmark mark training");
  const std::string& name = settings.operands[0];
  if (trim(name).empty() || name.size() > kLongestPhaseName)
    throw Error("a phase needs a name of 1 to {} bytes", kLongestPhaseName);
  const std::optional<Work> work = settings.get(option::kWork);
  return {.detail = work ? strf("{}:{}", work->amount, work->unit) : "", .name = name};
}

void send_to_run(const Path& path, const JobMessage& message) {
  const RunFolder run = newest_run(path);
  const std::optional<std::string> address = read_attribute(run.mark_address());
  const std::string name = run.path.string();
  if (!address && is_present(run.mark_address()))
    throw Error("{} is another user's run, and takes marks only from that user", name);
  if (!address) throw Error("{} is not running, so it takes no marks", name);
  // Only a container's address is a path, and a file in a run must not choose what we write to.
  if (address->starts_with('/') || post(*address, message.encoded()) != 0) {
    throw Error("{} does not answer. It has ended, or this is not its machine ({})", name,
                read_header(run).host.name);
  }
}

// Outside a run this still succeeds, so that a script with marks in it also works on its own.
int mark(const Settings& settings) {
  JobMessage message = message_from(settings);
  if (const std::optional<std::string> run = settings.get(kRunToMark)) {
    send_to_run(*run, message);
    return 0;
  }
  message.rank = own_rank();
  const std::optional<std::string> address = environment_variable(kMarkAddress);
  const int failure = address ? post(*address, message.encoded()) : 0;
  if (settings.is_quiet()) return 0;
  const std::string name = message.name.empty() ? "--end" : message.name;
  if (!address)
    say_note(strf("the mark '{}' is not recorded, because this is not inside wattmark run", name));
  if (failure != 0) {
    say_note(strf("the mark '{}' is not recorded: the run has ended or is on another machine ({})",
                  name, describe_errno(failure)));
  }
  return 0;
}

}  // namespace

Subcommand mark_subcommand() {
  return {.name = "mark",
          .purpose = "Start a new phase of a running job, or end one",
          .example = "wattmark mark epoch --work 50000:image",
          .operands = {Operands::at_most_one, "NAME", "Phases of one name are added together"},
          .options = list_of(
              option::kWork.with_help("Work done before the next mark, such as 50000:image"),
              kEndPhase, kRunToMark),
          .run = mark,
          .reads_settings = false};
}

}  // namespace wattmark
