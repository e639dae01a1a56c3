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

TEST_F(Docs, GateAPullRequest) {
  write_script("base/solve", "sleep 0.3");
  write_script("new/solve", "sleep 0.05");
  EXPECT_THAT(run_examples("jobs/gating.md"), HasSubstr("pass"));
  EXPECT_TRUE(exists("comment.md") && exists("wattmark-baselines.json"));
}

}  // namespace
}  // namespace wattmark::test
