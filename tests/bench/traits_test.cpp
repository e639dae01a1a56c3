// What a manifest says about its benchmark, from the file to the verdict.

#include <csignal>

#include "support/sandbox.hpp"

namespace wattmark::test {
namespace {

using Traits = Sandbox;
using Service = Sandbox;

TEST_F(Traits, AParameterThatDoesNotAffectTheWorkDoesNotStopAGate) {
  write("a.yaml", R"(name: a
parameters:
  cache: {type: text, default: x, affects_work: false}
  size: {type: integer, default: 1}
command: [echo, speed 5]
metrics: {speed: {unit: fps, better: higher, regex: 'speed (\d+)'}}
)");
  sh("b() { wattmark bench a.yaml --repeat 2 --out $*; }; b base; b moved --set cache=y; b larger "
     "--set size=2");
  EXPECT_EQ(json("wattmark gate base moved").text("/verdict"), "pass");
  EXPECT_THAT(sh("wattmark gate base larger").output, HasSubstr("the sides differ in size"));
}

TEST_F(Traits, AStatedRoleIsKeptInABaseline) {
  write("a.yaml", R"(name: a
command: [sh, -c, 'echo reward $REWARD']
metrics: {reward: {unit: points, better: higher, role: level, regex: 'reward (\d+)'}}
)");
  sh("b() { wattmark bench a.yaml --repeat 2 --out $1; }; REWARD=10 b base; REWARD=12 b new; "
     "wattmark baseline save main base");
  EXPECT_EQ(json("wattmark compare @main new").text("/benchmarks/0/metrics/reward/sides/1/words"),
            "20% higher");
}

TEST_F(Service, StartsOnceIsReadyForEveryTrialAndIsStopped) {
  write("a.yaml", R"(name: a
service:
  command: [sh, -c, 'sleep 0.2; echo $$ >>started; echo listening; exec sleep 600']
  ready_when: listening
command: [sh, -c, 'kill -0 $(cat started)']
)");
  const Result result = json("wattmark bench a.yaml --repeat 3 --out r");
  EXPECT_EQ(result.number("/runs/0/trials/counted"), 3);
  EXPECT_EQ(read("r/a/service.log"), "listening\n");
  EXPECT_NE(sh("kill -0 $(cat started)").status, 0);
}

TEST_F(Service, ItsCpuTimeDuringATrialCountsAndItsLoadingDoesNot) {
  write("server",
        R"(spin() { until read -ra s </proc/$$/stat && ((s[13] + s[14] >= $1)); do :; done; }
spin 60; echo listening; read <request; spin 80; echo >reply; sleep 600)");
  write("a.yaml", R"(name: a
service: {command: [bash, server], ready_when: listening}
command: [sh, -c, 'echo >request; cat reply']
)");
  const Result result = json("mkfifo request reply; wattmark bench a.yaml --repeat 1");
  // It spins for 20 ticks of CPU time in the trial, and for 60 before it.
  EXPECT_GE(result.number("/runs/0/metrics/cpu_time/value"), 0.15);
  EXPECT_LT(result.number("/runs/0/metrics/cpu_time/value"), 0.6);
}

TEST_F(Service, OneThatFailsIsTheReasonForNoResult) {
  write("a.yaml", R"(name: a
service: {command: [sh, -c, 'echo no such model >&2'], ready_when: listening}
command: [touch, ran]
)");
  EXPECT_THAT(json("wattmark bench a.yaml", 1).text("/runs/0/warnings/0/message"),
              HasSubstr("ended before it was ready: no such model"));
  EXPECT_FALSE(exists("ran"));
}

TEST_F(Service, EndsWhenWattmarkIsKilled) {
  write("a.yaml", R"(name: a
service: {command: [sh, -c, 'trap "" TERM; echo $$ >pid; echo listening; sleep 600'], ready_when: listening}
command: [sh, -c, 'echo yes >began; sleep 600']
)");
  const int pid = start("exec wattmark bench a.yaml");
  wait_for_text("began", "yes");
  kill(pid, SIGKILL);
  const int service = std::stoi(read("pid"));
  wait_until([&] { return !is_living(service); });
}

}  // namespace
}  // namespace wattmark::test
