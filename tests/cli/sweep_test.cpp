#include <csignal>
#include <fstream>
#include <set>

#include "meters/statistics.hpp"
#include "support/sandbox.hpp"
#include "support/stored_run.hpp"
#include "text/words.hpp"

namespace wattmark::test {
namespace {

class Sweep : public Sandbox {
 protected:
  std::vector<std::string> lines_of(const std::string& file) const {
    const std::string text = read(file);
    return transformed(split(trim(text), '\n'),
                       [](std::string_view line) { return std::string(line); });
  }

  /// The place in "settings" of the one whose parameter has that value.
  static std::string setting(const Result& sweep, const std::string& name,
                             const std::string& value) {
    for (size_t i = 0;; ++i) {
      if (sweep.text(strf("/settings/{}/parameters/{}", i, name)) == value)
        return strf("/settings/{}", i);
    }
  }
};
using NvmlSweep = Sweep;

TEST_F(Sweep, RunsEveryCombinationOnceARoundInTheOrderOfItsSeed) {
  const auto order = [&](const std::string& log, int seed) {
    sh(strf(
        "wattmark sweep --seed {} --param a=1,2,3 --param b=x,y -- sh -c 'echo {{a}}{{b}} >>{}'",
        seed, log));
    return lines_of(log);
  };
  const std::vector<std::string> trials = order("first", 7);
  ASSERT_EQ(trials.size(), 18);
  std::set<std::vector<std::string>> rounds;
  for (auto round = trials.begin(); round != trials.end(); round += 6) {
    EXPECT_THAT(*rounds.emplace(round, round + 6).first,
                ::testing::UnorderedElementsAre("1x", "1y", "2x", "2y", "3x", "3y"));
  }
  EXPECT_EQ(rounds.size(), 3);
  EXPECT_EQ(order("again", 7), trials);
  EXPECT_NE(order("other", 8), trials);
}

TEST_F(Sweep, AValueIsOneArgumentAndNeverCode) {
  write("job", "#!/bin/sh\nprintf '%s|' \"$@\" >>seen; echo >>seen\n");
  environment["value"] = R"(a b;$(touch pwned)`touch pwned`'"*{y}\,)";
  const std::string value = R"(a b;$(touch pwned)`touch pwned`'"*{y},)";
  const Result sweep =
      json(R"x(chmod +x job; wattmark sweep --repeat 1 --param "x=$value" --param y=21 --out s \
      --prepare "./job {x} \"<{x}>\" '<{x}>' \"\$(printf %s {x})\" \$(({y} * 2))" --cleanup './job {x}' --json -- ./job {x} --y={y} {z} #)x");
  EXPECT_THAT(lines_of("seen"), ElementsAre(strf("{0}|<{0}>|<{0}>|{0}|42|", value),
                                            value + "|--y=21|{z}|", value + '|'));
  sh(R"x(rm seen; wattmark sweep --repeat 1 --param "x=$value" -- env A=1 /bin/bash -ec './job {x} "<{x}>" "$1"' bash {x})x");
  EXPECT_THAT(lines_of("seen"), ElementsAre(strf("{0}|<{0}>|{0}|", value)));
  EXPECT_FALSE(exists("pwned"));
  EXPECT_EQ(sweep.text("/recommended/x"), value);
}

TEST_F(Sweep, AScriptKeepsItsOwnVariablesAndAValueThatCannotBeQuotedIsRefused) {
  environment["script"] = "n={n} # it's a comment\necho \"${n}\" {n} >seen";
  sh(R"(wattmark sweep --repeat 1 --param 'n=128;touch pwned' -- sh -c "$script")");
  EXPECT_EQ(read("seen"), "128;touch pwned 128;touch pwned\n");
  environment["script"] = "cat <<END\n{n}\nEND";
  expect_refusal(R"x(wattmark sweep --param 'n=1,$(touch pwned)' --prepare "$script" -- true)x", 2,
                 "here-document");
  EXPECT_FALSE(exists("pwned"));
}

TEST_F(Sweep, ASettingThatFailsIsAResultAndTheOthersGoOn) {
  write("job.sh", R"(echo $1 >>log; case $1 in
      memory) echo 'torch.OutOfMemoryError: CUDA out of memory.' >&2; exit 1;;
      wrong) echo 'If out of memory, lower it'; echo 'no such mode' >&2; exit 3;; killed) kill -9 $$;; esac)");
  const Result sweep =
      json(R"(wattmark sweep --out s --param x=fine,memory,wrong,killed,unready --json \
      --prepare '[ {x} != unready ] || { echo No permission; exit 4; }' -- sh job.sh {x} #)");
  for (const auto& [value, failure] :
       Named<std::string>{{"memory", "out of memory"},
                          {"wrong", "exit status 3: no such mode"},
                          {"killed", "killed"},
                          {"unready", "exit status 4: No permission"}}) {
    EXPECT_THAT(sweep.text(setting(sweep, "x", value) + "/failure"), HasSubstr(failure));
    EXPECT_EQ(sweep.size(setting(sweep, "x", value) + "/metrics"), 0);
  }
  EXPECT_EQ(sweep.text("/recommended/x"), "fine");
  EXPECT_THAT(lines_of("log"),
              ::testing::UnorderedElementsAre("fine", "fine", "fine", "memory", "wrong", "killed"));
  const Result slow = json(
      "wattmark sweep --param t=0.2,100 --timeout {t} --repeat 1 --json -- sh -c '[ {t} = 100 ] || "
      "sleep 100' #");
  EXPECT_THAT(slow.text("/settings/1/failure"), HasSubstr("--timeout"));
  EXPECT_EQ(
      json("wattmark sweep --param x=1,2 --json -- no-such-program {x} #", 1).text("/conclusion"),
      "No setting gave a result.");
}

TEST_F(Sweep, PrepareAndCleanupSurroundEachTrialAndAreNotMeasured) {
  const Result sweep = json(R"(wattmark sweep --param x=a --repeat 1 --warmup 1 --json \
      --prepare 'echo prepare {x} >>log; workload spin 0.4; workload spin 100 & echo $! >daemon' \
      --cleanup 'echo clean {x} >>log; kill $(cat daemon)' -- sh -c 'echo job >>log; sleep 0.5' #)");
  EXPECT_THAT(lines_of("log"),
              ElementsAre("prepare a", "job", "clean a", "prepare a", "job", "clean a"));
  EXPECT_EQ(sweep.number("/settings/0/trials"), 1);
  EXPECT_LT(sweep.number("/settings/0/metrics/cpu_time/value"), 0.2);
}

TEST_F(Sweep, CleanupRunsHoweverItEnds) {
  for (const char* place : {"prepare", "job"}) {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM, SIGKILL}) {
      const std::string name = strf("{}-{}", place, signal);
      const int pid =
          start(strf(R"(ulimit -c 0; hold='[ $0 != {0} ] || {{ echo held >{1}; exec sleep 100; }}'
          exec wattmark sweep --out {1}.set --param x=1,2 --prepare "sh -c '$hold' prepare" --cleanup 'echo clean >>{1}' -- sh -c "$hold" job {{x}})",
                     place, name));
      wait_for_text(name, "held");
      kill(pid, signal);
      // The job that wattmark leaves behind would keep its output open.
      if (signal == SIGALRM || signal == SIGKILL) {
        wait_for_text(name, "clean");
      } else {
        const Finished finished = wait_for(pid);
        EXPECT_EQ(finished.status, 128 + signal) << name;
        EXPECT_THAT(finished.output, HasSubstr("wattmark sweep --resume"));
      }
      EXPECT_THAT(lines_of(name), ElementsAre("held", "clean")) << name;
    }
  }
}

TEST_F(Sweep, ASecondCtrlCDoesNotCutTheCleanupShort) {
  const int pid = start(
      R"(exec wattmark sweep --param x=1,2 --cleanup 'echo begun >log; workload await go go; echo done >>log' \
                               -- sh -c 'echo {x}x >running; exec sleep 100')");
  wait_for_text("running", "x");
  kill(-pid, SIGINT);
  wait_for_text("log", "begun");
  kill(-pid, SIGINT);
  write("go", "go");
  EXPECT_EQ(wait_for(pid).status, 128 + SIGINT);
  EXPECT_THAT(lines_of("log"), ElementsAre("begun", "done"));
}

TEST_F(Sweep, ACleanupThatFailsIsAWarningAndAFailure) {
  const Result sweep = json(
      "wattmark sweep --out s --repeat 1 --param x=1,2 --cleanup 'echo denied >&2; false' --json "
      "-- true {x} #",
      1);
  EXPECT_THAT(sweep.message("cleanup_failed"), HasSubstr("denied"));
  EXPECT_THAT(show("s").codes(), Contains("cleanup_failed"));
}

TEST_F(Sweep, ResumingRunsOnlyWhatIsMissingInTheSameOrder) {
  write("job.sh",
        "echo $1 >>log; [ $(wc -l <log) != 5 ] || [ -e whole ] || { echo held >held; exec sleep "
        "100; }");
  const std::string command = "wattmark sweep --seed 3 --param x=a,b,c --tag for={x}";
  const int pid = start(strf("exec {} --out s -- sh job.sh {{x}}", command));
  wait_for_text("held", "held");
  expect_refusal("wattmark sweep --resume s", 2, "another wattmark");
  kill(pid, SIGTERM);
  wait_for(pid);
  EXPECT_THAT(show("s").message("sweep_unfinished"), HasSubstr("lacks 5 trials"));
  expect_refusal("wattmark sweep --resume s --param x=a,b", 2, "other benchmarks or options");
  expect_refusal("mkdir away; cd away; wattmark sweep --resume ../s", 2, "was begun in");

  const Result resumed = json("wattmark sweep --resume s/");
  EXPECT_THAT(resumed.codes(), Not(Contains("sweep_unfinished")));
  for (const char* value : {"a", "b", "c"})
    EXPECT_EQ(resumed.number(setting(resumed, "x", value) + "/trials"), 3);
  std::vector<std::string> order = lines_of("log");
  order.erase(order.begin() + 4);
  sh(strf("rm log; touch whole; {} -- sh job.sh {{x}}", command));
  EXPECT_EQ(order, lines_of("log"));
  EXPECT_EQ(json("wattmark sweep --resume s --repeat 4").number("/settings/2/trials"), 4);
  EXPECT_EQ(json("wattmark list s --where for=b --where status=ok").size("/runs"), 4);
}

TEST_F(Sweep, SettingsThatDoDifferentAmountsOfWorkAreRankedPerUnit) {
  const Result sweep = json(
      "wattmark sweep --repeat 1 --param n=1,100000 --work {n}:image --json -- workload spin 0.05 "
      "#");
  EXPECT_EQ(sweep.text("/speed_metric"), "time_per_unit");
  EXPECT_EQ(sweep.text("/recommended/n"), "100000");
}

TEST_F(Sweep, ABenchmarkIsRankedByItsHeadline) {
  write("rate.yaml", R"(name: rate
purpose: Prints its parameter
parameters: {threads: {type: count, default: 1}}
command: [sh, -c, 'workload spin 0.06; echo rate $0', '{threads}00']
metrics:
  rate: {unit: 1/s, better: higher, regex: 'rate (\d+)'}
)");
  const Result sweep = json(
      "wattmark sweep rate.yaml --out s --repeat 2 --param threads=1,40,2 --param note=x --prepare "
      "'true {note}'");
  EXPECT_EQ(sweep.text("/fastest/threads"), "40");
  EXPECT_EQ(sweep.number("/settings/2/metrics/rate/value"), 100);
  EXPECT_EQ(sweep.text("/energy_metric"), "energy_for_same_work");
  EXPECT_EQ(json("wattmark list s --where threads=2 --where note=x").size("/runs"), 2);
  expect_refusal("wattmark sweep rate.yaml --param thread=1,2", 2, "Did you mean 'threads'?");
  expect_refusal("wattmark sweep rate.yaml --param threads=1,many", 2, "many");
}

TEST_F(Sweep, BadInputIsRefusedBeforeAnythingRuns) {
  for (const auto& [arguments, cause] : Named<std::string>{
           {"-- true", "needs --param"},
           {"--param x=1", "needs a benchmark, or a command"},
           {"--param x=1 ./train {x}", "Put -- before a command"},
           {"--param x -- true", "NAME=A,B"},
           {"--param x=1,1 -- true", "twice"},
           {"--param x=1 --param x=2 -- true", "given twice"},
           {"--param x=$(seq -s, 40) --param y=$(seq -s, 40) -- true", "1000 settings at most"},
           {"--param x=1,2 --repeat 99999 -- true", "trials at most"},
           {"--param x=1,y --timeout {x} -- true", "--timeout"},
           {"--param x=1 --within 5 -- true", "Write 5%"},
           {"--param x=1 --output page.pdf -- true", ".html"},
           {"--resume .", "not made by sweep"}})
    expect_refusal("wattmark sweep " + arguments, 2, cause);
  EXPECT_FALSE(exists("wattmark-results"));
  EXPECT_THAT(json("wattmark sweep --repeat 1 --param batch=1,2 --json -- true {bacth} #")
                  .message("parameter_unused"),
              HasSubstr("{batch}"));
}

TEST_F(NvmlSweep, RecordsThePowerLimitThatWasReallyInForce) {
  use_gpus("gpus=2 call_ms=10 limit_file=limit");
  const Result sweep = json(R"(wattmark sweep --repeat 2 --param watts=200,300,900 --out s --json \
      --prepare 'echo $(({watts} < 700 ? {watts} : 700)) >limit' --cleanup 'rm limit' -- true #)");
  for (const auto& [asked, real] : Named<double>{{"200", 200}, {"300", 300}, {"900", 700}}) {
    EXPECT_EQ(sweep.size(setting(sweep, "watts", asked) + "/power_limits"), 1);
    EXPECT_EQ(sweep.number(setting(sweep, "watts", asked) + "/power_limits/0"), real);
  }
  EXPECT_THAT(sh("wattmark show s").output, AllOf(HasSubstr("Power limit"), HasSubstr("700 W")));
  EXPECT_FALSE(exists("limit"));
  EXPECT_TRUE(show("s").has("/runs/0/user"));
}

struct CurvePoint {
  std::string limit;
  double seconds;
  double watts;
};

/// Zeus's measurements of training jobs on a V100.
std::map<std::string, std::vector<CurvePoint>> v100_curves() {
  std::map<std::string, std::vector<CurvePoint>> curves;
  std::ifstream file(shared_data() / "power-limits/v100.csv");
  std::string line;
  for (std::getline(file, line); std::getline(file, line);) {
    const auto cells =
        transformed(split(line, ','), [](std::string_view cell) { return std::string(cell); });
    curves[join({cells.begin(), cells.begin() + 4}, "-")].push_back(
        {cells[4], std::stod(cells[5]), std::stod(cells[6])});
  }
  return curves;
}

// Each point becomes a stored trial of a finished sweep, which is then resumed.
TEST_F(Sweep, RecommendsWhatABruteForceSearchDoesOnRealPowerLimitCurves) {
  if (shared_data().empty()) GTEST_SKIP() << "the recordings are not at hand";
  std::vector<double> savings;
  for (const auto& [name, curve] : v100_curves()) {
    const CurvePoint* fastest = curve.data();
    const CurvePoint* highest = curve.data();
    for (size_t i = 0; i < curve.size(); ++i) {
      const CurvePoint& point = curve[i];
      if (point.seconds < fastest->seconds) fastest = &point;
      if (std::stoi(point.limit) > std::stoi(highest->limit)) highest = &point;
      store_run(path(strf("{}/{:02}-limit-{}/001", name, i + 1, point.limit)),
                {.start = 1e5 * static_cast<double>(i),
                 .gpus = {{point.watts}},
                 .cpu_watts = 1e-9,
                 .trials = {{point.seconds}}});
    }
    const auto joules = [](const CurvePoint* point) { return point->seconds * point->watts; };
    const CurvePoint* best = fastest;
    const CurvePoint* cheapest = fastest;
    for (const CurvePoint& point : curve) {
      if (point.seconds <= fastest->seconds * 1.05 && joules(&point) < joules(best)) best = &point;
      if (joules(&point) < joules(cheapest)) cheapest = &point;
    }
    const auto limits = transformed(curve, &CurvePoint::limit);
    write(
        name + "/sweep.json",
        strf(
            R"({{"format": 1, "id": "{}", "parameters": {{"limit": ["{}"]}}, "repeat": 1, "is_command": true, "operands": ["false"],
                    "options": ["param=limit={}"], "directory": "{}"}})",
            path(name).string(), join(limits, "\", \""), join(limits, ","), path("").string()));
    const Result sweep = json("wattmark sweep --resume " + name);
    EXPECT_EQ(sweep.text("/recommended/limit"), best->limit) << name;
    EXPECT_EQ(sweep.text("/least_energy/limit"), cheapest->limit) << name;
    EXPECT_NEAR(sweep.number("/settings/0/metrics/wall_time/value"), fastest->seconds, 1e-6)
        << name;
    savings.push_back(1 - joules(best) / joules(highest));
  }
  std::printf("%zu curves: a median saving of %.1f%%, from %.1f%% to %.1f%%\n", savings.size(),
              100 * median(savings), 100 * std::ranges::min(savings),
              100 * std::ranges::max(savings));
  EXPECT_NEAR(median(savings), 0.09, 0.005);
}

}  // namespace
}  // namespace wattmark::test
