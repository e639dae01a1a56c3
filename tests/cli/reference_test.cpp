// Help, manual pages and completions.

#include "cli/command.hpp"
#include "support/sandbox.hpp"
#include "text/words.hpp"

namespace wattmark::test {
namespace {

class Reference : public Sandbox {
 protected:
  Reference() { sh("wattmark reference ."); }

  std::string offered_by_bash(const std::string& words) {
    return sh(strf(
                  R"(. bash-completion/completions/wattmark; COMP_WORDS=({}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
                      _wattmark wattmark "${{COMP_WORDS[-1]}}"; echo -n "${{COMPREPLY[*]}}")",
                  words))
        .output;
  }
};
using RootReference = Reference;

TEST_F(Reference, EveryHelpHasAnExampleOfItsOwnCommand) {
  for (const Subcommand& each : all_subcommands()) {
    const std::string help = sh(strf("wattmark {} --help", each.name)).output;
    EXPECT_THAT(help.substr(help.find("\nExample:\n")), HasSubstr(strf("wattmark {}", each.name)));
  }
  for (const char* program : {"wattmark", "wattmark-gpu", "iris-gpubench"})
    EXPECT_THAT(sh(strf("{} --help", program)).output, HasSubstr("Example")) << program;
  EXPECT_THAT(sh("wattmark --version").output,
              ::testing::MatchesRegex("wattmark [0-9.]+( \\([0-9a-f]+(-dirty)?\\))?\n"));
}

TEST_F(Reference, BashCompletesCommandsAndOptionsButNotAWorkloads) {
  EXPECT_EQ(offered_by_bash("wattmark c"), "compare cluster carbon");
  EXPECT_EQ(offered_by_bash("wattmark carbon ''"), "regions fill plan");
  EXPECT_EQ(offered_by_bash("wattmark carbon plan r --wi"), "--within");
  EXPECT_EQ(offered_by_bash("wattmark run -- ls --re"), "");
}

TEST_F(RootReference, ZshCompletesThemToo) {
  write(
      ".zshrc",
      "fpath=($PWD/zsh/vendor-completions $fpath); autoload compinit; compinit -u; PS1='ready '\n");
  sh(R"(tmux new -d zsh; until tmux capture-pane -p | grep -q ready; do sleep 0.1; done
        tmux send-keys 'wattmark carb' Tab pl Tab --wi Tab)");
  wait_until(
      [&] { return contains(sh("tmux capture-pane -p").output, "wattmark carbon plan --within"); });
}

TEST_F(RootReference, PagesFormatWithoutAWarning) {
  const Finished finished =
      sh("for page in man/man1/*; do groff -man -ww -Tascii -P-cbou $page; done");
  EXPECT_EQ(finished.errors, "");
  EXPECT_THAT(finished.output, HasSubstr("wattmark run [OPTIONS] -- COMMAND [ARG...]"));
}

}  // namespace
}  // namespace wattmark::test
