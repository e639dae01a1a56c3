#include <unistd.h>

#include <csignal>

#include "support/records.hpp"
#include "support/sandbox.hpp"

namespace wattmark::test {
namespace {

using Attach = Sandbox;
using NvmlAttach = Attach;
using RootAttach = Attach;

TEST_F(Attach, CountsTheCpuTimeOfTheTimeWatchedAndOfEveryDescendant) {
  // Before the watch 0.5 s. During it, 0.3 s by a child, and 0.4 s by one that loses its parent.
  const int job = start(R"(workload spin 0.5
      sh -c '(workload await go yes; workload spin 0.4; echo yes >spun; sleep 60) & echo yes >ready; workload await leave yes' &
      workload await began wattmark; echo yes >leave; wait; echo yes >go; workload spin 0.3; workload await spun yes; echo yes >done; sleep 60)");
  wait_for_text("ready", "yes");
  const int watcher = start(strf("exec wattmark attach {} --out r --ready-fd 3 3>began", job));
  wait_for_text("done", "yes");
  kill(watcher, SIGINT);
  const Finished finished = wait_for(watcher);
  EXPECT_EQ(finished.status, 0) << finished.errors;
  const Result result = show();
  EXPECT_EQ(result.text("/status"), "ok");
  EXPECT_EQ(result.number("/attached_pid"), job);
  // Times come in ticks of 10 ms, and the waiting itself takes a little.
  EXPECT_GT(result.value("cpu_time"), 0.64);
  EXPECT_LT(result.value("cpu_time"), 0.95);
  EXPECT_TRUE(is_living(job));
}

TEST_F(Attach, EndsWithTheProcessOrAfterTheTimeGivenAndNeverSignalsIt) {
  const int job = start("exec workload signals >said");
  wait_for_text("said", "ready");
  EXPECT_GE(json(strf("wattmark attach {} --for 0.3 --out brief", job)).value("wall_time"), 0.3);
  for (const int signal : {SIGTERM, SIGHUP}) {
    const int watcher = start(strf("exec wattmark attach {} --out r{}", job, signal));
    wait_for_text(strf("r{}/events.jsonl", signal), "trial_started");
    kill(watcher, SIGUSR1);
    kill(watcher, signal);
    EXPECT_EQ(wait_for(watcher).status, 0);
  }
  const int watcher = start(strf("wattmark attach {} --out r", job));
  wait_for_text("r/events.jsonl", "trial_started");
  kill(job, SIGUSR1);
  EXPECT_EQ(wait_for(watcher).status, 0);
  EXPECT_EQ(read("said"), "ready\ngot 1\n");
  EXPECT_FALSE(show().has("/exit_code"));
}

TEST_F(Attach, SaysWhyThereIsNothingToWatch) {
  const int gone = start("true");
  wait_for(gone);
  expect_refusal(strf("wattmark attach {}", gone), 2, "It has ended");
  expect_refusal("wattmark attach python", 2, "not a process id");
  EXPECT_FALSE(exists("wattmark-results"));
}

TEST_F(Attach, MasksASecretInTheProcesssCommand) {
  const int job = start("exec sh -c 'echo yes >ready; sleep 60; true' job --api-key=hunter2");
  wait_for_text("ready", "yes");
  EXPECT_EQ(json(strf("wattmark attach {} --for 0.1 --out r", job)).text("/command/4"),
            "--api-key=***");
  EXPECT_EQ(sh("grep -r hunter2 r").output, "");
}

TEST_F(RootAttach, AnotherUsersProcessIsRefusedByName) {
  expect_refusal(strf("cp $(command -v wattmark) . && chmod 755 . && "
                      "setpriv --reuid=65534 --regid=65534 --clear-groups ./wattmark attach {}",
                      getpid()),
                 2, "belongs to another user");
}

TEST_F(NvmlAttach, MeasuresTheProcesssOwnGpusForTheTimeWatched) {
  use_gpus("gpus=3 watts=100 1.watts=250");
  const int job = start("CUDA_VISIBLE_DEVICES=1 exec sh -c 'echo yes >ready; sleep 60'");
  wait_for_text("ready", "yes");
  const Result result = json(strf("wattmark attach {} --for 2 --out r", job));
  ASSERT_EQ(result.size("/gpus"), 1);
  expect_steady_power(result, 250);
}

TEST_F(NvmlAttach, TheProcessIsNoStrangerOnItsOwnGpu) {
  use_gpus("gpus=1 pids=pids");
  const int job = start("exec sleep 60");
  write("pids", std::to_string(job));
  const Result result = json(strf("wattmark attach {} --for 1.5 --out r", job));
  EXPECT_THAT(result.codes(), Not(Contains("gpu_shared")));
  EXPECT_THAT(result.codes("notes"), Not(Contains("gpu_owner_unknown")));
}

}  // namespace
}  // namespace wattmark::test
