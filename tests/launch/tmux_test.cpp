#include <csignal>

#include "support/sandbox.hpp"
#include "text/words.hpp"

namespace wattmark::test {
namespace {

class Tmux : public Sandbox {
 protected:
  std::string sessions() { return sh("tmux list-sessions -F '#S'").output; }
  void wait_for_no_session() {
    wait_until([&] { return sessions().empty(); });
  }
};

TEST_F(Tmux, ALongLogAndABriefJobAreWhole) {
  const std::string lines = sh("seq 100000").output;
  EXPECT_TRUE(sh("wattmark run --tmux --out long -- seq 100000").output == lines);
  EXPECT_TRUE(read("long/stdout.log") == lines);
  const Finished brief =
      sh("wattmark run --tmux --out r -- sh -c 'echo first; sleep 0.01; echo last >&2; exit 7'");
  EXPECT_EQ(brief.status, 7);
  EXPECT_EQ(brief.output, "first\n");
  EXPECT_THAT(brief.errors,
              ::testing::ContainsRegex(
                  "tmux attach -t wattmark-sh-[0-9]+\nlast\n\nsh: failed.*Saved in r\n"));
  EXPECT_EQ(show().number("/exit_code"), 7);
  wait_for_no_session();
}

TEST_F(Tmux, TheJobGetsTheCallersWordsAndSurroundingsAndNotTheServers) {
  write(".tmux.conf", "set -g remain-on-exit on\n");
  sh("cd /; MINE=stale SERVERS=1 tmux new-session -d -s theirs sleep 600");
  write(
      "a b/job",
      R"(umask 027; ulimit -Sn 333; echo piped | MINE='x y' wattmark run --tmux --name '#{x}.:' -- \
      sh -c 'cat; echo "$MINE$SERVERS" "${PWD##*/}" $(umask) $(ulimit -n); printf "[%s]" "$@"' - "it's" '"b" c' '$HOME' ';' 'd;' '' '#{pid}')");
  EXPECT_EQ(sh("cd 'a b'; bash job").output,
            "piped\nx y a b 0027 333\n[it's][\"b\" c][$HOME][;][d;][][#{pid}]");
  wait_until([&] { return sessions() == "theirs\n"; });
}

using NvmlTmux = Tmux;

TEST_F(NvmlTmux, TheDriverIsFoundByTheCallersPathAndNotTheServers) {
  sh("tmux new-session -d -s theirs sleep 600");
  use_gpus("gpus=2");
  EXPECT_EQ(run("--tmux -- true").size("/gpus"), 2U);
}

TEST_F(Tmux, ARunOutlivesItsCallerAndAnotherRun) {
  const int pid = start(
      "exec wattmark run --tmux --out r -- sh -c 'echo ready; until [ -e go ]; do sleep 0.1; done; "
      "echo done; exit 3'");
  wait_for_text("r/stdout.log", "ready");
  kill(-pid, SIGHUP);
  const std::string said = wait_for(pid).errors;
  EXPECT_THAT(said, HasSubstr("tmux attach -t " + sessions()));
  EXPECT_THAT(sh("tmux capture-pane -p").output, HasSubstr("ready"));
  EXPECT_EQ(sh("wattmark run --tmux -- sh -c 'echo second'").output, "second\n");
  write("go", "");
  wait_for_no_session();
  EXPECT_EQ(read("r/stdout.log"), "ready\ndone\n");
  EXPECT_EQ(show().text("/status"), "failed");
}

TEST_F(Tmux, TheJobOutlivesTheWattmarkInItsPane) {
  const int pid = start(
      "exec wattmark run --tmux --out r -- sh -c 'echo $PPID >parent; echo ready; until [ -e go ]; "
      "do sleep 0.1; done; echo later; until [ -e end ]; do sleep 0.1; done; touch done'");
  wait_for_text("r/stdout.log", "ready");
  kill(std::stoi(read("parent")), SIGKILL);
  EXPECT_THAT(wait_for(pid).errors, HasSubstr("wattmark was killed in the tmux session"));
  write("go", "");
  wait_until([&] { return contains(sh("tmux capture-pane -p").output, "later"); });
  write("end", "");
  wait_for_no_session();
  EXPECT_TRUE(exists("done"));
}

TEST_F(Tmux, KillingTheSessionEndsTheJobAndKeepsTheRun) {
  const int pid = start("exec wattmark run --tmux --out r -- sh -c 'echo ready; exec sleep 600'");
  wait_for_text("r/stdout.log", "ready");
  sh("tmux kill-session");
  EXPECT_EQ(wait_for(pid).status, 128 + SIGHUP);
  EXPECT_EQ(show().text("/status"), "interrupted");
}

TEST_F(Tmux, ControlCAndATimeOutEndTheJob) {
  const int pid = start("exec wattmark run --tmux --out r -- workload signals");
  wait_for_text("r/stdout.log", "ready");
  kill(-pid, SIGINT);
  EXPECT_EQ(wait_for(pid).output, "ready\ngot 1\n");
  EXPECT_EQ(show().text("/status"), "interrupted");
  EXPECT_EQ(sh("wattmark run --tmux --timeout 0.2 -- sleep 600").status, 124);
  wait_for_no_session();
}

TEST_F(Tmux, DetachingReturnsWhileTheJobRunsButNotPastAMistake) {
  const Finished detached =
      sh("wattmark run --tmux --detach --out r -- sh -c 'until [ -e go ]; do sleep 0.1; done'");
  EXPECT_EQ(detached.status, 0);
  EXPECT_THAT(detached.errors, HasSubstr("will be in r"));
  EXPECT_EQ(show().text("/status"), "running");
  expect_refusal("wattmark run --quiet --tmux --detach --out r -- true", 125, "not empty");
  // wattmark waits only 0.2 s to hear of this one, so on a busy machine it may take another
  // attempt.
  Finished missing;
  wait_until([&] {
    missing = sh("wattmark run --quiet --tmux --detach -- no-such-program");
    return missing.status != 0;
  });
  EXPECT_EQ(missing.status, 127);
  EXPECT_EQ(missing.output, "");
  EXPECT_THAT(missing.errors, ::testing::MatchesRegex("error: [^\n]*not found[^\n]*\n"));
  expect_refusal("wattmark run --detach -- true", 125, "--tmux");
  expect_refusal("PATH=/nowhere " + program() + " run --tmux -- true", 125,
                 "tmux, which is not installed");
  write("go", "");
  wait_for_no_session();
  EXPECT_EQ(show().text("/status"), "ok");
}

TEST_F(Tmux, ABenchmarksJsonComesBack) {
  write("m.yaml", "name: m\ncommand: [echo, hello]\n");
  EXPECT_EQ(json("wattmark bench m.yaml --tmux --repeat 1").text("/runs/0/status"), "ok");
}

}  // namespace
}  // namespace wattmark::test
