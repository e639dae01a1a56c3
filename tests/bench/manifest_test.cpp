#include "bench/trials.hpp"
#include "support/sandbox.hpp"

namespace wattmark::test {
namespace {

using Manifests = Sandbox;

TEST_F(Manifests, AFaultNamesItsFileLineAndKey) {
  for (const auto& [rest, cause] : std::vector<std::pair<std::string, std::string>>{
           {"comand: [true]", "m.yaml:2: comand: unknown key 'comand'. Did you mean 'command'?"},
           {"purpose: x", "m.yaml:1: command: it is missing"},
           {"command: echo hi", "m.yaml:2: command: it takes a list"},
           {"command: [echo, {n}]", "m.yaml:2: command: each item must be text"},
           {"parameters:\n  block_size: {type: size}\ncommand: [a, '{blocksize}']",
            "m.yaml:4: command: unknown parameter 'blocksize'. Did you mean 'block_size'?"},
           {"command: [a]\nparameters:\n  n: {type: integer, default: many}",
            "m.yaml:4: parameters.n.default: 'many' is not a whole number"},
           {"command: [a]\nparameters:\n  n: {default: 1}",
            "m.yaml:4: parameters.n.default: this parameter has no type"},
           {"command: [a]\nmetrics:\n  x:\n    regex: '('",
            "m.yaml:5: metrics.x.regex: bad regular expression"},
           {"command: [a]\nmetrics:\n  x: {unit: s}",
            "m.yaml:4: metrics.x.unit: this metric has no regex"},
           {"command: [a]\nheadline: speed", "m.yaml:3: headline: unknown metric 'speed'"},
           {"command: [a]\nstep: scratch-file",
            "m.yaml:3: step: this step needs a parameter called directory"},
           {"parameters:\n  n: {type: text}\ncommand: [bash, -ec, 'echo {n}']",
            "m.yaml:4: command: {n} would be read by a shell"}}) {
    write("m.yaml", "name: mine\n" + rest + '\n');
    expect_refusal("wattmark bench m.yaml", 2, cause);
  }
  EXPECT_FALSE(exists("wattmark-results"));
}

TEST_F(Manifests, AParameterStaysOneArgumentAndNeverReachesAShell) {
  write("mine/m.yaml",
        "name: mine\nparameters:\n  word: {type: text}\n  other: {type: text, default: x}\n"
        "command: [sh, -c, 'printf \"[%s]\" \"${1}\"', '-', '{word}']\n");
  write("word", "a; touch pwned $(touch pwned) '{other}' \"");
  EXPECT_EQ(
      sh("wattmark bench mine --benchmarks mine --repeat 1 --out r --set \"word=$(cat word)\"")
          .status,
      0);
  EXPECT_EQ(read("r/mine/stdout.log"), '[' + read("word") + ']');
  EXPECT_EQ(sh("wattmark bench mine/m.yaml --dry-run --set \"word=$(cat word)\" | sh").output,
            read("r/mine/stdout.log"));
  EXPECT_FALSE(exists("pwned"));
}

TEST_F(Manifests, TheDocumentedExamplesRun) {
  sh(strf("cp -r '{}/docs/examples' . && mkdir bin", source_folder()));
  write("bin/python3", R"(#!/bin/sh
    case $2 in
      */train.py) workload spin 0.1; printf 'epoch 1: 40.0 s, 1000 samples/s, loss 0.9\nepoch 2: 44.0 s, 1200 samples/s, loss 2e-05\n' ;;
      *) seq -f 'request 1: %g ms' 200 -1 1; echo 412.5 requests/s ;;
    esac)");
  ASSERT_EQ(sh("chmod +x bin/*; PATH=$PWD/bin:$PATH wattmark bench examples --out r").status, 0);
  const Result training = show("r/training");
  EXPECT_EQ(training.value("epoch_time"), 42);
  EXPECT_EQ(training.value("loss"), 2e-05);
  EXPECT_EQ(training.number("/trials/counted"), 3) << "they agree, so the least will do";
  for (int trial = 0; trial < 3; ++trial) {
    const auto of = [&](const char* metric) {
      return training.number(strf("/metrics/{}/values/{}", metric, trial));
    };
    EXPECT_NEAR(of("energy_per_sample") * 1100, of("energy") / of("wall_time"), 1e-9);
  }
  EXPECT_DOUBLE_EQ(show("r/inference").value("latency_p50"), 0.1);
  EXPECT_DOUBLE_EQ(show("r/inference").value("latency_p99"), 0.198);
}

TEST(TrialRule, StopsWhenTheIntervalIsTightOrTheBudgetSpent) {
  const TrialRule rule;
  EXPECT_FALSE(are_enough(rule, {{"x", {100, 100}}}, {1, 1}));
  EXPECT_TRUE(are_enough(rule, {{"x", {100, 100.1, 99.9}}}, {1, 1, 1}));
  EXPECT_FALSE(are_enough(rule, {{"x", {100, 100.1, 99.9}}, {"y", {90, 100, 110}}}, {1, 1, 1}));
  EXPECT_TRUE(are_enough(rule, {{"x", {90, 110}}}, {25, 25}));
}

}  // namespace
}  // namespace wattmark::test
