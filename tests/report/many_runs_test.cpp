// Pages and pictures of 4, 12 and 30 results, of a sweep, of a history and of a project.

#include "report/browser.hpp"
#include "support/made_up_sets.hpp"

namespace wattmark::test {
namespace {

class ManyRuns : public Sandbox {
 protected:
  Result inspect(const std::string& name, const std::string& command) {
    const Finished made =
        sh(strf("wattmark {0} --output {1}.html --output {1}-picture.png", command, name));
    EXPECT_EQ(made.status, 0) << made.errors;
    Result seen = checked_inspection(sh(inspection_of(name, "look_at_plots.js")));
    EXPECT_EQ(seen.number("/plots/clipped"), 0);
    EXPECT_EQ(seen.number("/plots/overprinted"), 0);
    return seen;
  }

  /// What a picture says, from the script that a stand-in gnuplot is given.
  std::string words_of_picture(const std::string& paths) {
    write("bin/gnuplot", "#!/bin/sh\ncat\n");
    return sh(strf(
                  R"x(chmod +x bin/gnuplot; PATH=$PWD/bin:$PATH wattmark report {} --output p.png &&
                      printf %b "$(grep -a '^set \(label\|ytics\)' p.png | sed -E 's/\\([1-3][0-7]{{2}})/\\0\1/g')")x",
                  paths))
        .output;
  }

  void store_regression(int count) {
    store_nightly_runs(path("s"), count, [count](int i, StoredRun& run) {
      run.provenance = strf(R"("tags": {{"night": "{}"}})", i);
      if (i == count - 3) run.trials[0].seconds *= 1.5;
    });
  }
};
using BrowserOfManyRuns = ManyRuns;

TEST_F(BrowserOfManyRuns, AComparisonHasOneVerdictAndARanking) {
  for (const int count : {4, 12, 30}) {
    store_batch_sizes(path(strf("s{}", count)), count);
    const Result seen = inspect(strf("compare-{}", count), strf("report s{}/*", count));
    ASSERT_EQ(seen.size("/verdicts"), 1);
    EXPECT_THAT(seen.text("/verdicts/0"),
                HasSubstr(strf("fastest: batch={}, of {}.", 16 * count, count)));
    EXPECT_EQ(seen.number("/bars"), count - 1);
    EXPECT_EQ(seen.number("/plots/dots"), count);
    EXPECT_EQ(seen.text("/plots/firstRow/1"), strf("batch={}", 16 * count));
  }
}

TEST_F(BrowserOfManyRuns, ASweepHasItsFrontMarkedAndItsValuesAsText) {
  const Finished swept = sh(
      R"(wattmark sweep --out s --repeat 2 --param 'x=<script>alert(1)</script>,b,c,fails' --on cost --metric 'cost:s:lower:cost (\d+)' \
      -- sh -c 'case "$0" in b) workload spin 0.1; echo cost 50;; c) workload spin 0.3; echo cost 90;; fails) exit 1;; *) workload spin 0.25; echo cost 20;; esac' {x})");
  ASSERT_EQ(swept.status, 0) << swept.errors;
  const Result seen = inspect("sweep", "report s");
  EXPECT_THAT(seen.text("/verdicts/0"), HasSubstr("x=<script>alert(1)</script> is the fastest"));
  EXPECT_EQ(seen.number("/plots/dots"), 3);
  EXPECT_EQ(seen.number("/plots/lines"), 1);
  EXPECT_EQ(seen.number("/plots/rings"), 1);
}

TEST_F(BrowserOfManyRuns, ASetOfLikeRunsIsRankedAsASweepIs) {
  store_batch_sizes(path("s"), 30);
  const Result seen = inspect("like-30", "report s");
  EXPECT_THAT(seen.text("/verdicts/1"),
              HasSubstr("uses the least energy within 5% of the fastest"));
  EXPECT_EQ(seen.number("/plots/dots"), 30);
}

TEST_F(BrowserOfManyRuns, AHistoryHasItsStepAndItsOddRunMarked) {
  store_nightly_runs(path("s"), 30, [](int i, StoredRun& run) {
    run.trials[0].seconds *= (i >= 18 ? 1.1 : 1) * (i == 6 ? 1.2 : 1);
    if (i >= 18) run.driver = "595.10";
  });
  for (const char* command : {"history", "report"}) {
    const Result seen = inspect(strf("{}-30", command), strf("{} s", command));
    EXPECT_EQ(seen.number("/plots/dots"), 30);
    EXPECT_EQ(seen.number("/plots/lines"), 2);
    EXPECT_EQ(seen.number("/plots/rings"), 1);
    EXPECT_EQ(seen.number("/plots/dotsBeforeMark"), 18);
  }
}

TEST_F(BrowserOfManyRuns, AProjectsPageHasItsStatementAndItsMonths) {
  store_project(path("s"));
  const Result seen = inspect("project", "statement s");
  EXPECT_THAT(seen.text("/verdicts/0"), HasSubstr("0.262 kWh"));
  EXPECT_EQ(seen.number("/plots/columns"), 3);
  EXPECT_THAT(read("project.html"),
              AllOf(HasSubstr("By user"), HasSubstr("By the tag model"), HasSubstr("Tesla T4")));
}

TEST_F(ManyRuns, APictureOfThirtyResultsHasEveryBarAndSaysWhatItLeavesOut) {
  store_regression(30);
  const std::string words = words_of_picture("$(ls -dv s/*)");
  for (int i = 1; i < 30; ++i) EXPECT_THAT(words, HasSubstr(strf("wall_time, run-{}\"", i)));
  EXPECT_THAT(words, AllOf(HasSubstr("than the last, run-27"),
                           HasSubstr("Left out of this picture: the charts of 18 more runs")));
}

TEST_F(ManyRuns, WhereThereAreTooManyBarsTheRegressionIsAmongThoseDrawn) {
  store_regression(90);
  EXPECT_THAT(words_of_picture("$(ls -dv s/*)"),
              AllOf(HasSubstr("wall_time, run-87\""), HasSubstr("the 29 ratios nearest to 1")));
}

TEST_F(ManyRuns, APictureOfOneRunHasItsHeadlineFigures) {
  store_run(path("r"), {});
  EXPECT_THAT(words_of_picture("r"), HasSubstr("ok: 60.0 s, 24.0 kJ, 1.33 g CO2e"));
}

}  // namespace
}  // namespace wattmark::test
