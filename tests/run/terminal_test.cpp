// What a person sees, in a real terminal: tmux.

#include "support/sandbox.hpp"
#include "text/words.hpp"

namespace wattmark::test {
namespace {

class Terminal : public Sandbox {
 protected:
  Terminal() {
    environment["LANG"] = "C.UTF-8";
    environment["PS1"] = "$ ";
    environment["SHELL"] = "/bin/bash";
  }

  void open(int columns = 80) {
    tmux(strf("-f /dev/null new-session -d -x {} -y 24 'PS1=\"$ \" bash --norc'", columns));
    wait_to_see("$");
  }
  std::string tmux(const std::string& arguments) {
    return sh("tmux -S socket " + arguments).output;
  }
  void type(const std::string& line) {
    write("keys", line + '\n');
    tmux("load-buffer keys \\; paste-buffer");
  }
  /// With the lines that have scrolled off.
  std::string screen() { return tmux("capture-pane -p -S -"); }
  void wait_to_see(const std::string& text) {
    wait_until([&] { return screen().find(text) != std::string::npos; });
    if (HasFatalFailure()) ADD_FAILURE() << "no '" << text << "' in\n" << screen();
  }
  bool scrolls_whole() { return tmux("display -p '#{scroll_region_lower}'") == "23\n"; }
};
using NvmlTerminal = Terminal;

TEST_F(Terminal, TheWorkloadSeesOneOfTheRightSizeAndReadsTheKeyboard) {
  open(70);
  write("job",
        R"x(test -t 0 -a -t 1 -a -t 2 && stty size <&1; read -r word; exec 3<&1
                    while [ "$(stty size <&3)" = "24 70" ]; do sleep 0.05; done
                    stty size <&1; echo "read $word")x");
  type("wattmark run --out r -- sh job");
  wait_to_see("24 70");
  tmux("resize-window -x 90 -y 24");
  wait_to_see("CO2");
  type("hello");
  wait_to_see("Saved in r");
  EXPECT_EQ(read("r/stdout.log"), "24 70\n24 90\nread hello\n");
}

TEST_F(Terminal, ControlCReachesTheWorkloadOnce) {
  open();
  type("wattmark run --out r -- workload signals");
  wait_to_see("ready");
  tmux("send-keys C-c");
  wait_to_see("Saved in r");
  EXPECT_EQ(read("r/stdout.log"), "ready\ngot 1\n");
  EXPECT_EQ(show().text("/status"), "interrupted");
}

TEST_F(NvmlTerminal, TheStatusLeavesNoTraceInTheOutput) {
  use_gpus("gpus=2 watts=350");
  open();
  write(
      "job",
      R"(for i in $(seq 60); do printf 'line %s\033[' $i; sleep 0.02; printf '1m \303'; sleep 0.02; printf '\251\033[0m\n'; done
                  until [ -e go ]; do printf '\rbar %s' ...; sleep 0.05; done; printf '\rbar done\n')");
  type("wattmark run --out r --repeat 1 -- sh job");
  wait_to_see("bar ...");
  wait_to_see("GPU 700 W");
  wait_until([&] {
    return ::testing::Value(screen(),
                            ::testing::ContainsRegex("GPU 1 H100.* 350 W +90% +55 C .*\u2585"));
  });
  write("go", "");
  wait_to_see("Saved in r");
  std::string expected = "sh job\n";
  for (int i = 1; i <= 60; ++i) expected += strf("line {} \u00E9\n", i);
  EXPECT_THAT(screen(), HasSubstr(expected + "bar done\n\njob: ok"));
  EXPECT_THAT(screen(), Not(HasSubstr("CO2")));
  EXPECT_TRUE(scrolls_whole());
}

TEST_F(Terminal, IsGivenBackOnControlZAndAfterAKill) {
  open();
  type("wattmark run --out r --repeat 2 -- sleep 100");
  wait_to_see("trial 1/2");
  EXPECT_FALSE(scrolls_whole());
  tmux("send-keys C-z");
  wait_to_see("Stopped");
  EXPECT_TRUE(scrolls_whole());
  type("fg");
  wait_until([&] { return !scrolls_whole(); });
  sh("kill -KILL $(grep -o '\"pid\": [0-9]*' r/run.json | cut -d' ' -f2)");
  wait_until([&] { return scrolls_whole(); });
}

TEST_F(Terminal, TheSummaryFitsANarrowOneAndHonoursNoColor) {
  open(40);
  write("job", "wattmark run --out r --repeat 2 --work 5:image -- true");
  type("sh job");
  wait_to_see("Saved in r\n$");
  EXPECT_EQ(tmux("capture-pane -p -S - | grep -c ."), tmux("capture-pane -p -J -S - | grep -c ."))
      << "a line wrapped in\n"
      << screen();
  EXPECT_THAT(tmux("capture-pane -p -e -S -"), HasSubstr("\033[32mok"));
  type("clear; NO_COLOR=1 wattmark show r; echo sh''own");
  wait_to_see("shown");
  EXPECT_THAT(tmux("capture-pane -p -e"), Not(HasSubstr("\033[")));
}

TEST_F(Terminal, WatchFollowsARunAndEndsWithItsSummary) {
  start(
      "exec wattmark run --out r -- sh -c 'wattmark mark training; until [ -e go ]; do sleep 0.05; "
      "done'");
  wait_for_text("r/events.jsonl", "training");
  open();
  type("wattmark watch r");
  wait_to_see("training");
  write("go", "");
  wait_to_see("sh: ok");
}

TEST_F(Terminal, APagerTakesItsKeysOneByOne) {
  sh("seq -f 'line %g' 200 >text");
  open();
  // The second is how git starts it.
  for (const char* pager : {"less text", "sh -c 'less -FRX <text'", "more text"}) {
    SCOPED_TRACE(pager);
    type(strf("clear; tmux clear-history; wattmark run --quiet -- {}; echo en''ded $?", pager));
    wait_until([&] { return !contains(screen(), "ended") && contains(screen(), "line 20\n"); });
    tmux("send-keys Space");
    wait_to_see("line 40\n");
    tmux("send-keys q");
    wait_to_see("ended 0");
  }
}

TEST_F(Terminal, ACursesProgramGetsKeysWithoutEnterAndDrawsInPlace) {
  write("job.py", R"(import curses
def main(screen):
    for row in range(3): screen.addstr(row, 10 + row, '#')
    while (key := screen.getch()) != ord('q'): screen.addstr(5, 0, f'up: {key == curses.KEY_UP}')
curses.wrapper(main))");
  open();
  type("stty -g >before; wattmark run --out r -- python3 job.py; stty -g >after");
  wait_to_see("          #\n           #\n            #\n");
  tmux("send-keys Up");
  wait_to_see("up: True");
  tmux("send-keys q");
  wait_for_text("after", "\n");
  EXPECT_EQ(read("after"), read("before"));
}

TEST_F(Terminal, WhatIsTypedAheadIsLeftForTheShell) {
  open();
  type("wattmark run --quiet -- sh -c 'echo rea''dy; until [ -e go ]; do sleep 0.05; done'");
  wait_to_see("ready");
  type("echo $((6 * 7)) >answer");
  wait_to_see(">answer");
  write("go", "");
  wait_for_text("answer", "42");
}

}  // namespace
}  // namespace wattmark::test
