#include "cli/settings.hpp"
#include "support/sandbox.hpp"

namespace wattmark::test {
namespace {

using Cli = Sandbox;

TEST_F(Cli, ABadOptionGetsOneLineBeforeAnythingRuns) {
  write("file", "");
  for (const auto& [options, cause] : std::vector<std::pair<std::string, std::string>>{
           {"--intervall 1s", "unknown option '--intervall'. Did you mean '--interval'?"},
           {"--interval soon", "--interval: 'soon' is not a duration"},
           {"--interval 0", "too short"},
           {"--timeout -5", "--timeout: '-5' is not a duration"},
           {"--repeat 0", "--repeat: '0' is not a whole number from 1"},
           {"--repeat 2.5", "'2.5' is not a whole number"},
           {"--repeat", "--repeat needs a value"},
           {"--work 5", "a positive number and a unit"},
           {"--work 0:image", "a positive number and a unit"},
           {"--gpus first", "'first' is not a GPU"},
           {"--pue 0.9", "'0.9' is not a PUE"},
           {"--pue nan", "'nan' is not a PUE"},
           {"--carbon fixed:-1", "'-1' is not a carbon intensity"},
           {"--carbon country:Frnace", "Did you mean 'France'?"},
           {"--carbon solar", "unknown carbon source 'solar'"},
           {"--metric loss", "NAME:UNIT:higher|lower:REGEX"},
           {"--metric 'a:s:up:(.)'", "'up' should be higher or lower"},
           {"--metric 'a:s:lower:('", "bad regular expression"},
           {"--metric 'a:s:lower:x'", "needs a group"},
           {"--metric 'energy:J:lower:(.)'", "kept for wattmark's own"},
           {"--metric 'a:s:lower:(.)' --metric 'a:s:lower:(.)'", "two metrics are called 'a'"},
           {"--log-level loud", "'loud' is not off, error"},
           {"--out file", "file is not a folder"},
           {"--out file/r", "Not a directory"},
           {"--repeat $'1\\n\\e[2J'", "'1\\n\\x1b[2J'"}}) {
    expect_refusal("wattmark run " + options + " -- touch ran", 125, cause);
  }
  EXPECT_FALSE(exists("ran"));
  EXPECT_FALSE(exists("wattmark-results"));
}

TEST_F(Cli, OtherMisuseGetsOneLine) {
  expect_refusal("wattmark", 2, "no command");
  expect_refusal("wattmark shwo r", 2, "unknown command 'shwo'");
  expect_refusal("wattmark run", 125, "run needs a COMMAND");
  expect_refusal("wattmark show a b", 2, "takes one PATH");
  expect_refusal("wattmark show missing", 2, "cannot read missing: No such file");
  expect_refusal("wattmark show sys", 2, "sys is not a run and holds no runs");
  expect_refusal("wattmark show /dev/zero", 2, "neither a file nor a pipe");
  expect_refusal("wattmark show x --timezone Mars", 2, "--timezone: unknown time zone 'Mars'");
  expect_refusal("wattmark watch missing", 2, "missing is not a run");
  expect_refusal("wattmark mark ''", 2, "needs a name");
  expect_refusal("WATTMARK_INTERVAL=x wattmark run -- true", 125,
                 "WATTMARK_INTERVAL: 'x' is not a duration");
  expect_refusal("WATTMARK_SYSFS=nowhere wattmark run -- true", 125,
                 "WATTMARK_SYSFS: nowhere is not a folder");
}

TEST_F(Cli, ANewcomersMistakesGetTheWayOut) {
  sh("wattmark run --out r -- true; wattmark baseline save main r; wattmark sweep --out s --repeat "
     "1 --param n=1 -- echo {n}");
  for (const auto& [arguments, hint] : {std::pair("-- python train.py", "wattmark run"),
                                        {"--carbon fixed:1 run true", "comes before any command"},
                                        {"report r --out r.html", "'--output'"},
                                        {"gate main r", "write @main"},
                                        {"gate /bin/sh /bin/sh", "--base-command"},
                                        {"sweep --param n=1 ./train --size {n}", "goes after --"},
                                        {"sweep --param n=1, 2 -- echo {n}", "takes no spaces"},
                                        {"sweep --out s --param n=1 -- echo {n}", "--resume s"}})
    expect_refusal(strf("wattmark {}", arguments), 2, hint);
  EXPECT_THAT(sh("wattmark run echo --repeat 3").errors, HasSubstr("--repeat follows the command"));
  EXPECT_THAT(sh("wattmark run -- echo --repeat 3").errors, Not(HasSubstr("follows the command")));
  EXPECT_THAT(sh("wattmark sweep --repeat 1 --param n=1 -- echo {n} --size={m}").output,
              HasSubstr("{m} has no --param"));
  EXPECT_THAT(sh("wattmark gate --base-command true --new-command ./none").output,
              HasSubstr("(command not found)"));
}

TEST_F(Cli, HelpGroupsTheCommandsByJob) {
  EXPECT_THAT(sh("wattmark --help").output,
              ::testing::ContainsRegex("Measure a job:\n  run .*\n\nCatch a slowdown:\n  gate "));
}

TEST_F(Cli, ABadSettingIsNamedByFileAndLine) {
  for (const auto& [text, cause] :
       {std::pair("pue: 1.2\ncarbn: fixed:1\n",
                  "wattmark.yaml:2: unknown setting 'carbn'. Did you mean 'carbon'?"),
        {"\n\nrepeat: many\n", "wattmark.yaml:3: repeat: 'many'"},
        {"pue: 1\npue: 2\n", "wattmark.yaml:2: pue is set twice"},
        {"pue: [1, 2]\n", "not a list"},
        {"pue: [1\n", "not valid YAML"},
        {"pue = 1\n", "wattmark.yaml:1: expected lines of the form"}}) {
    write("wattmark.yaml", text);
    expect_refusal("wattmark run -- echo ran", 125, cause);
  }
}

TEST_F(Cli, SettingsRiseInPriorityFromUserToFolderToVariableToOption) {
  write("config/wattmark/config.yaml", "name: user\ncarbon: country:NO\npue: 1.1\nrepeat: 5\n");
  write("wattmark.yaml",
        "\uFEFF# ours\r\nname: folder\r\npue: 1.2\r\nrepeat: 4\r\nmetric:\r\n  - "
        "'n::lower:n=(.)'\r\n");
  environment["XDG_CONFIG_HOME"] = path("config");
  environment["WATTMARK_PUE"] = "1.3";
  environment["WATTMARK_REPEAT"] = "3";
  const Result result = run("--repeat=2 -- echo n=4");
  EXPECT_EQ(result.text("/carbon_source/place"), "Norway");
  EXPECT_EQ(result.text("/name"), "folder");
  EXPECT_EQ(result.number("/carbon_source/pue"), 1.3);
  EXPECT_EQ(result.number("/trials/started"), 2);
  EXPECT_EQ(result.value("n"), 4);
  EXPECT_EQ(Settings::own_files()[0], "/etc/wattmark/config.yaml");
}

TEST_F(Cli, CarbonIsEnergyTimesPueTimesIntensity) {
  for (const auto& [source, intensity] : {std::pair("fixed:120", 120.0),
                                          {"fixed:0", 0},
                                          {"country:fr", 44.18},
                                          {"country:GBR", 215.79},
                                          {"country:UK", 215.79}}) {
    const Result result = run(strf("--pue 1.5 --carbon {} -- workload spin 0.02", source));
    EXPECT_DOUBLE_EQ(result.value("carbon"), result.value("energy") / 3.6e6 * 1.5 * intensity);
    EXPECT_THAT(result.codes("notes"), Not(Contains("carbon_world_average")));
  }
  const Result unset = run("-- true");
  EXPECT_EQ(unset.number("/carbon_source/intensity"), 472.94);
  EXPECT_THAT(unset.message("carbon_world_average"), HasSubstr("--carbon country:"));
}

TEST_F(Cli, AFixedIntensityThatLooksLikeKilogramsIsUsedWithAWarning) {
  const Result slip = run("--carbon fixed:0.233 -- workload spin 0.02");
  EXPECT_EQ(slip.number("/carbon_source/intensity"), 0.233);
  EXPECT_THAT(slip.message("carbon_doubtful"), HasSubstr("--carbon fixed:233 "));
  for (const char* grams : {"0", "1", "1.5", "12.5"}) {
    EXPECT_THAT(run(strf("--carbon fixed:{} -- workload spin 0.02", grams)).codes(),
                Not(Contains("carbon_doubtful")));
  }
}

TEST_F(Cli, ListShowsRunsOldestFirstAndSurvivesABrokenOne) {
  EXPECT_EQ(Result(sh("wattmark list --json").output).size("/runs"), 0U);
  environment["WATTMARK_RESULTS"] = "deep/er";
  sh("wattmark run --name $'z/../\\e[31m' -- true; wattmark run --name a -- false; mkdir "
     "deep/er/bad; echo { >deep/er/bad/run.json");
  const Result set(sh("wattmark list --json").output);
  EXPECT_EQ(set.text("/runs/0/name"), "z/../\033[31m");
  EXPECT_EQ(set.text("/runs/1/status"), "failed");
  EXPECT_THAT(set.codes(), ElementsAre("run_unreadable"));
  const std::string text = sh("wattmark list; wattmark show --all deep/er/*z*").output;
  EXPECT_THAT(text, HasSubstr("z/../\\x1b[31m"));
  EXPECT_THAT(text, Not(HasSubstr("\033")));
}

TEST_F(Cli, EveryLogLineHasALevelAndATag) {
  const Finished traced = sh("wattmark --log-level trace run --quiet --out r -- true");
  EXPECT_THAT(traced.errors, HasSubstr("trace [measure]"));
  EXPECT_THAT(traced.errors, HasSubstr("debug [launch]"));
  EXPECT_EQ(sh("grep -cvE '^[0-9TZ:.-]+ (trace|debug|info) \\[[a-z]+\\] ' r/wattmark.log").output,
            "0\n");
  EXPECT_EQ(sh("wattmark run --quiet --log-level off --out silent -- true").errors, "");
  EXPECT_EQ(read("silent/wattmark.log"), "");
}

TEST_F(Cli, EveryHelpHasAnExampleAndTouchesNothing) {
  for (const char* command :
       {"", "run", "bench", "mark", "show", "list", "watch", "import", "carbon", "carbon regions",
        "carbon fill", "carbon plan", "compare", "gate", "report", "baseline", "baseline save",
        "baseline list", "baseline remove"}) {
    const Finished help = sh(strf("wattmark {} --help", command));
    EXPECT_EQ(help.status, 0);
    EXPECT_THAT(help.output, HasSubstr(strf("Example:\n  wattmark {}", command)));
  }
  EXPECT_EQ(sh("ls").output, "sys\n");
}

}  // namespace
}  // namespace wattmark::test
