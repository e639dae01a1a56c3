// The manual's examples. That of accepting a cluster is among the cluster's tests.

#include "support/carbon_sandbox.hpp"

namespace wattmark::test {
namespace {

class Docs : public CarbonSandbox {
 protected:
  void write_script(const std::string& name, const std::string& body) {
    write(name, "#!/bin/sh\n" + body);
    permissions(path(name), std::filesystem::perms::owner_all);
  }
};
using NvmlDocs = Docs;

TEST_F(Docs, EveryExampleHasRealCommandsAndOptionsAndEveryLinkLeadsSomewhere) {
  environment["source"] = source_folder();
  const Finished examples = sh(R"x(
    cat "$source"/docs/*.md "$source"/docs/jobs/*.md | sed -En '/^```(sh|console)/,/^```$/p' | sed -e :a -e '/\\$/{N;s/\\\n//;ta}' |
      sed -En 's/^(\$ )?wattmark ((carbon|baseline) [a-z]+|[a-z]+)/\2 --help/p' | sed -E 's/ +(#|--|\||>) .*//' |
      while read -r words; do eval "wattmark $words" | grep -c ^Usage >/dev/null && echo ok || echo "$words" >&2; done)x");
  EXPECT_EQ(examples.errors, "");
  EXPECT_GT(examples.output.size() / 3, 40U);
  EXPECT_EQ(sh(R"x(cd "$source"; for page in README.md docs/*.md docs/jobs/*.md; do
      grep -oP '\]\(\K(?!http)[^)]+' $page | while IFS=# read -r file part; do
        target=$(dirname $page)/${file:-$(basename $page)}
        [ -e $target ] && { [ -z "$part" ] || tr -d "\`,'" <$target | grep -qi "^#* ${part//-/[ -]}$"; } || echo $page $file $part
      done; done)x")
                .output,
            "");
}

TEST_F(NvmlDocs, MeasureATrainingRun) {
  use_gpus("gpus=1");
  serve();
  environment["PYTHONPATH"] = strf("{}/python", source_folder());
  // The page's own Python is the script, after some lines that stand for a model.
  write("train.py",
        "import time\nclass Loader(list): sampler = range(9)\n"
        "epochs, loader, step = 5, Loader([0.25]), lambda loss: time.sleep(0.25) or loss\n");
  EXPECT_THAT(run_examples("jobs/training.md",
                           strf("sed -n '/^```python/,/^```$/p' '{}/docs/jobs/training.md' | grep "
                                "-v '^```' >>train.py; "
                                "mkdir bin; ln -s $(command -v python3) bin/python; "
                                "PATH=$PWD/bin:$PATH; export PYTHONDONTWRITEBYTECODE=1",
                                source_folder())),
              AllOf(HasSubstr("90 x epoch, forecast from 5"), HasSubstr("--begin=")));
  EXPECT_EQ(show("first").value("loss"), 0.25);
  EXPECT_EQ(show("first").text("/carbon_source/source"), "gb:London");
  EXPECT_TRUE(exists("first.html") && exists("first.csv"));
}

TEST_F(NvmlDocs, ChooseBetweenTwoGpus) {
  use_gpus("gpus=2");
  write_script("train.sh", "sleep 0.$((6 - 4 * CUDA_VISIBLE_DEVICES))");
  EXPECT_THAT(run_examples("jobs/choosing.md"), HasSubstr("x faster"));
  EXPECT_THAT(read("choice.html"), HasSubstr("x faster"));
}

TEST_F(NvmlDocs, FindTheCheapestSetting) {
  use_gpus("gpus=1 limit_file=limit call_ms=0 counter_ms=0");
  write_script("train.sh", "true");
  write_script("bin/sudo", "shift; exec \"$@\"");
  write_script("bin/nvidia-smi", "echo $4 >limit");
  EXPECT_THAT(run_examples("jobs/sweeping.md", "PATH=$PWD/bin:$PATH"),
              AllOf(HasSubstr("Power limit"), HasSubstr("175 W")));
  EXPECT_EQ(show("sweep").size("/runs"), 30);
  EXPECT_THAT(read("sweep.html"), HasSubstr("Sweep of batch, precision"));
  EXPECT_EQ(read("limit"), "250\n");
  EXPECT_THAT(
      sh("wattmark sweep --repeat 1 --param watts=150,200 --prepare 'true -pl {watts}' -- true")
          .output,
      HasSubstr("Every trial had a power limit of 250 W"));
}

// A busy machine changes what is found, so the tests of `history` check that on other figures.
TEST_F(Docs, FindWhenItGotSlower) {
  const std::string output =
      run_examples("jobs/slower.md", R"(git init -qb main repository; cd repository
      export GIT_{AUTHOR,COMMITTER}_{NAME=A,EMAIL=a@example.org} WATTMARK_MAX_TRIALS=4
      for i in $(seq 12); do printf '#!/bin/sh\nsleep 0.0%d # %d\n' $((i > 8 ? 6 : 2)) $i >solve; chmod +x solve; git add solve; git commit -qm $i; done
      git() { command git "$@" || [ "$1 $2" = 'bisect run' ]; })");
  EXPECT_THAT(output, AllOf(HasSubstr("over 12 points"), HasSubstr("Verdict")));
  EXPECT_TRUE(exists("trend.html"));
}

TEST_F(Docs, StateAProjectsFootprint) {
  write_script("train.sh", "true");
  EXPECT_THAT(run_examples("jobs/footprint.md",
                           strf("cp '{}/tests/formats/files/codecarbon.csv' emissions.csv",
                                source_folder())),
              AllOf(HasSubstr("This work's 4 runs"), HasSubstr("reported by CodeCarbon"),
                    HasSubstr("co2_eq_emissions:")));
  EXPECT_THAT(read("footprint.tex"), HasSubstr("\\%"));
  EXPECT_TRUE(exists("footprint.html") && exists("runs.csv"));
}

TEST_F(Docs, GateAPullRequest) {
  write_script("base/solve", "sleep 0.3");
  write_script("new/solve", "sleep 0.05");
  EXPECT_THAT(run_examples("jobs/gating.md"), HasSubstr("pass"));
  EXPECT_TRUE(exists("comment.md") && exists("wattmark-baselines.json"));
}

}  // namespace
}  // namespace wattmark::test
