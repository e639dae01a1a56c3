#include "support/made_up_sets.hpp"
#include "support/sandbox.hpp"

namespace wattmark::test {
namespace {

class List : public Sandbox {
 protected:
  List() { store_project(path("s")); }

  /// The last letter of each run's path.
  std::string listed(const std::string& arguments) {
    const Result set = json("wattmark list s " + arguments);
    std::string letters;
    for (size_t i = 0; i < set.size("/runs"); ++i)
      letters += set.text(strf("/runs/{}/path", i)).back();
    return letters;
  }

  /// As Python's csv module reads it.
  Result rows_of(const std::string& arguments) {
    return Result(sh(strf("wattmark list {} --csv - | python3 -c 'import csv, json, sys; "
                          "print(json.dumps(list(csv.DictReader(sys.stdin))))'",
                          arguments))
                      .output);
  }
};

TEST_F(List, ChoosesByTagsKeysAndDates) {
  for (const auto& [arguments, runs] :
       Named<std::string>{{"--where model=vit", "cde"},
                          {"--where model=vit --where user=ada", "ce"},
                          {"--where name=evaluate --where name=none", "de"},
                          {"--where status=failed", "c"},
                          {"--where host=node2", "d"},
                          {"--where account=lab --where commit=abc", "ab"},
                          {"--where month=2024-07", "cd"},
                          {"--where 'gpu=Tesla T4'", "d"},
                          {"--where gpu=", "e"},
                          {"--since 2024-07-02", "cde"},
                          {"--since 2024-06-01T00:05Z --before 2024-07", "b"},
                          {"--since 30d", ""},
                          {"s/b", "abcde"}})
    EXPECT_EQ(listed(arguments), runs) << arguments;
  EXPECT_NEAR(json("wattmark list s --where user=ada --where model=resnet").value("energy"),
              400 * 900, 1);
  EXPECT_THAT(json("wattmark list s --where modle=vit").text("/warnings/0/message"),
              HasSubstr("Did you mean 'model'?"));
  expect_refusal("wattmark list s --since 03/04/2024", 2, "not a date");
  expect_refusal("wattmark list s --where model", 2, "KEY=VALUE");
}

TEST_F(List, SortsByAnyMetricWithThoseThatLackItLast) {
  EXPECT_EQ(listed("--sort energy").substr(0, 3), "ecd");
  EXPECT_EQ(listed("--sort gpu_power_mean").front(), 'd');
  EXPECT_THAT(listed("--sort gpu_power_mean --reverse"), ::testing::EndsWith("de"));
  EXPECT_THAT(sh("wattmark list s --sort gpu_power_mean").output,
              ::testing::ContainsRegex("gpu_power_mean\n  s/d .* 200 W\n"));
  expect_refusal("wattmark list s --sort enrgy", 2, "Did you mean 'energy'?");
}

TEST_F(List, GroupsAddUpToTheTotalThoughTwoUsersSharedASensor) {
  const Result set = json("wattmark list s --by user");
  EXPECT_EQ(set.text("/groups/0/value"), "ada");
  EXPECT_EQ(set.number("/groups/0/runs"), 3);
  EXPECT_EQ(set.number("/groups/0/failed"), 1);
  EXPECT_NEAR(set.number("/groups/0/metrics/energy/value"), 400 * (675 + 450) + 100 * 360, 1);
  for (const char* metric : {"energy", "carbon"}) {
    EXPECT_NEAR(set.number(strf("/groups/0/metrics/{}/value", metric)) +
                    set.number(strf("/groups/1/metrics/{}/value", metric)),
                set.value(metric), 1e-6);
  }
  EXPECT_NEAR(set.number("/groups/0/gpu_hours"), (675 + 450) / 3600.0, 1e-9);
  EXPECT_EQ(json("wattmark list s --by month --sort energy").text("/groups/0/value"), "2024-09");
}

TEST_F(List, ShowsWhatDiffersBetweenRunsOfOneName) {
  sh("for rate in 0.1 0.2; do wattmark run --out t/$rate -- sh -c \"true --epochs 9 --lr $rate\"; "
     "done");
  const std::string table = sh("wattmark list t s").output;
  EXPECT_THAT(table,
              AllOf(HasSubstr(" --lr 0.2 "), Not(HasSubstr("epochs")), HasSubstr(" model=vit ")));
}

TEST_F(List, ItsCsvHasARowForEachRunInBaseUnits) {
  const Result rows = rows_of("s");
  ASSERT_EQ(rows.size(""), 5);
  for (const auto& [column, cell] : Named<std::string>{{"path", "s/d"},
                                                       {"model", "vit"},
                                                       {"commit", "def456"},
                                                       {"user", "bob"},
                                                       {"gpu_count", "2"},
                                                       {"gpu_hours", "0.5"},
                                                       {"wall_time", "300"},
                                                       {"partial", "false"}})
    EXPECT_EQ(rows.text("/3/" + column), cell);
  EXPECT_EQ(rows.text("/4/gpu_energy"), "");
  double energy = 0;
  for (size_t i = 0; i < 5; ++i)
    energy += std::stod(rows.text(strf("/{}/energy", i))) *
              std::stod(rows.text(strf("/{}/counted_share", i)));
  EXPECT_NEAR(energy, show("s").value("energy"), 1e-6);
}

TEST_F(List, UsersTextStaysTextInItsCsv) {
  environment["note"] = "a,\"b\"\nc";
  sh(R"(wattmark sweep --out t --repeat 1 --name '=1+1' --param shift=-1.5 --tag "note=$note" --tag energy=low --tag '@x=+SUM(A1)' \
        --metric 'loss::lower:loss (\S+)' -- echo loss {shift})");
  const Result rows = rows_of("t");
  for (const auto& [column, cell] : Named<std::string>{{"name", "'=1+1"},
                                                       {"note", "a,\"b\"\nc"},
                                                       {"tag.energy", "low"},
                                                       {"'@x", "'+SUM(A1)"},
                                                       {"shift", "-1.5"},
                                                       {"loss", "-1.5"}})
    EXPECT_EQ(rows.text("/0/" + column), cell);
}

TEST_F(List, ShowAndCompareNameLikeRunsByWhatDiffersAndRankThem) {
  store_batch_sizes(path("t"), 12);
  const Result set = show("t");
  EXPECT_EQ(set.size("/runs"), 12);
  EXPECT_EQ(set.text("/ranking/fastest/setting"), "batch=192");
  EXPECT_THAT(sh("wattmark show t").output,
              HasSubstr("batch=160 uses the least energy within 5% of the fastest"));
  const Result compared = json("wattmark compare t/*");
  EXPECT_EQ(compared.text("/sides/0"), "batch=16");
  EXPECT_EQ(compared.number("/ranking/0/side"), 11);
  EXPECT_EQ(compared.number("/ranking/11/side"), 0);
  const std::string text = sh("wattmark compare t/*").output;
  EXPECT_THAT(
      text, AllOf(::testing::StartsWith("fastest: batch=192, of 12."), Not(HasSubstr("training"))));
  EXPECT_LE(std::ranges::count(text, '\n'), 20) << text;
}

TEST_F(List, CompareNamesNoWinnerAmongEquals) {
  for (int i = 0; i < 4; ++i)
    store_run(path(strf("r{}", i)),
              {.start = 1000.0 * i, .trials = {{59.0 + 0.1 * i}, {60}, {61}}});
  EXPECT_THAT(sh("wattmark compare r?").output,
              ::testing::StartsWith("no clear winner: The 4 results cannot be told apart."));
}

}  // namespace
}  // namespace wattmark::test
