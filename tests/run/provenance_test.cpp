#include "support/sandbox.hpp"
#include "text/words.hpp"

namespace wattmark::test {
namespace {

using WhereARunCameFrom = Sandbox;

TEST_F(WhereARunCameFrom, TagsAndTheUserAreKeptAndNothingIsMadeUp) {
  const Result result = run("--tag model=resnet --tag 'note=lr=0.1, <b>' --tag model=vit -- true");
  EXPECT_EQ(result.text("/tags/model"), "vit");
  EXPECT_EQ(result.text("/tags/note"), "lr=0.1, <b>");
  EXPECT_EQ(result.text("/user") + '\n', sh("id -un").output);
  EXPECT_FALSE(result.has("/git") || result.has("/slurm"));
  expect_refusal("wattmark run --tag resnet -- true", 125, "KEY=VALUE");
}

TEST_F(WhereARunCameFrom, OnlyAChangeToATrackedFileMakesATreeDirty) {
  ASSERT_EQ(sh("git init -q . && echo 1 >code && git add code").status, 0);
  EXPECT_FALSE(run("-- true").has("/git"));
  const Finished committed =
      sh("git -c user.name=a -c user.email=a@example.org commit -qm a && git rev-parse HEAD");
  EXPECT_EQ(run("-- true").text("/git/commit"), trim(committed.output));
  const std::string is_dirty =
      "mkdir -p inner; cd inner; rm -rf r; wattmark run --quiet --out r -- true; grep -o "
      "'\"dirty\": [a-z]*' r/summary.json";
  EXPECT_EQ(sh(is_dirty).output, "\"dirty\": false\n");
  write("code", "2");
  EXPECT_EQ(sh(is_dirty).output, "\"dirty\": true\n");
}

TEST_F(WhereARunCameFrom, SlurmsIdsAreTextAndItsRequestIsTheCommandsOwn) {
  environment.insert({{"SLURM_JOB_ID", "4711"},
                      {"SLURM_JOB_ACCOUNT", "physics"},
                      {"SLURM_JOB_PARTITION", "gpu"},
                      {"SLURM_ARRAY_TASK_ID", "0"},
                      {"SLURM_CPUS_PER_TASK", "4"},
                      {"SLURM_MEM_PER_CPU", "1024"}});
  const Result alone = run("-- true");
  for (const auto& [key, value] : Named<std::string>{
           {"job", "4711"}, {"account", "physics"}, {"partition", "gpu"}, {"array_task", "0"}})
    EXPECT_EQ(alone.text("/slurm/" + key), value);
  EXPECT_EQ(alone.number("/slurm/memory"), 4 * 1024 * kMebibyte);
  environment["SLURM_STEP_NUM_TASKS"] = "8";
  const Result one_of_many = run("-- true");
  EXPECT_EQ(one_of_many.number("/slurm/cpus"), 4);
  EXPECT_FALSE(one_of_many.has("/slurm/memory"));
}

}  // namespace
}  // namespace wattmark::test
