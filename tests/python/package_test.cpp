// The Python package, against the real program.

#include "model/run.hpp"
#include "support/records.hpp"
#include "support/sandbox.hpp"

namespace wattmark::test {
namespace {

class PythonPackage : public Sandbox {
 protected:
  PythonPackage() {
    environment["PYTHONPATH"] = strf("{}/python", source_folder());
    environment["PYTHONDONTWRITEBYTECODE"] = "1";
  }

  void write_job(const std::string& body) {
    write("job.py", "import os, signal, time, wattmark\n" + body);
  }

  Result measured(const std::string& body) {
    write_job(body);
    Result result = run("-- python3 job.py");
    EXPECT_EQ(result.number("/exit_code"), 0) << read("r/stderr.log");
    return result;
  }

  std::string alone(const std::string& body) {
    write_job(body);
    const Finished finished = sh("python3 job.py");
    EXPECT_EQ(finished.errors, "");
    return finished.output;
  }
};
using NvmlPythonPackage = PythonPackage;

TEST_F(PythonPackage, HasTheProgramsVersion) {
  EXPECT_THAT(read_file(Path(source_folder()) / "python/pyproject.toml", 4096),
              HasSubstr(strf("\nversion = \"{}\"", program_version())));
}

TEST_F(PythonPackage, GivesPhasesWorkAndCurvesAndStartsNoProcess) {
  const Result result = measured(R"(
import resource
started_before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt
@wattmark.phase("eval")
def evaluate(): wattmark.log({"val loss": 2}, energy=7)
for epoch, work in enumerate([100, (100, "sample"), "100:sample"]):
    with wattmark.phase("epoch", work=work):
        for step in range(5000): wattmark.log(loss=1 / (1 + epoch * 5000 + step))
    evaluate()
try:
    with wattmark.phase("fails\0\x1f"): raise KeyError
except KeyError: pass
assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt == started_before
)");
  EXPECT_EQ(result.number(phase_named(result, "epoch") + "/count"), 3);
  EXPECT_EQ(result.number(phase_named(result, "epoch") + "/work/amount"), 300);
  EXPECT_EQ(result.number(phase_named(result, "eval") + "/count"), 3);
  EXPECT_EQ(result.number("/series/loss/count"), 15000);
  EXPECT_DOUBLE_EQ(result.value("loss"), 1.0 / 15000);
  EXPECT_EQ(result.number("/series/val loss/last"), 2);
  EXPECT_EQ(result.value("workload_energy"), 7);
}

TEST_F(PythonPackage, DoesNothingOutsideARunOrAfterIt) {
  const std::string job =
      "with wattmark.phase('epoch', work=5): wattmark.log(loss=1)\nprint('done')";
  EXPECT_EQ(alone(job), "done\n");
  environment["WATTMARK_MARKS"] = "wattmark-gone:0";
  EXPECT_EQ(alone(job), "done\n");
  EXPECT_FALSE(exists("wattmark-results"));
}

TEST_F(PythonPackage, AValueThatIsNoNumberWarnsAndDoesNotEndTheJob) {
  const Result result =
      measured("wattmark.log(loss=1); wattmark.log(loss=float('nan'), shape=[1, 2])");
  EXPECT_THAT(result.codes(), Contains("metric_not_finite"));
  EXPECT_FALSE(result.has("/metrics/loss"));
  EXPECT_THAT(read("r/stderr.log"), HasSubstr("left out shape"));
}

TEST_F(PythonPackage, AStoppedWattmarkHoldsUpNothingAndLosesNothing) {
  const Result result = measured(R"(
os.kill(os.getppid(), signal.SIGSTOP)
for step in range(1000):
    with wattmark.phase("step"): pass
os.kill(os.getppid(), signal.SIGCONT)
while wattmark._channel.channels[0]._backlog: wattmark._channel.channels[0].flush(True)
)");
  EXPECT_EQ(result.number(phase_named(result, "step") + "/count"), 1000);
}

TEST_F(PythonPackage, AnInstantBetweenTwoBlocksIsNoPhaseAndAPauseIs) {
  // Both messages of a boundary carry the job's own times, and here they arrive together.
  measured(R"(
from wattmark import _marks
began = time.clock_gettime(time.CLOCK_BOOTTIME)
time.sleep(0.4)
os.kill(os.getppid(), signal.SIGSTOP)
for kind, at in [("enter", 0), ("leave", 0.1), ("enter", 0.1001), ("leave", 0.2), ("enter", 0.3)]:
    time.clock_gettime = lambda clock: began + at
    _marks._send(kind, "", "", "epoch")
os.kill(os.getppid(), signal.SIGCONT)
)");
  EXPECT_EQ(sh("grep marked r/events.jsonl | cut -d'\"' -f10 | tr '\\n' ,").output,
            "epoch,epoch,,epoch,");
}

TEST_F(PythonPackage, AnEpochThatAnExceptionEndsIsNotFinished) {
  measured(R"(
try:
    for epoch in range(3):
        with wattmark.phase("epoch"):
            if epoch == 2: raise KeyboardInterrupt
except KeyboardInterrupt: pass)");
  EXPECT_EQ(json("wattmark forecast r --phase epoch --count 9").number("/seen"), 2);
}

TEST_F(PythonPackage, AForkedChildEndsNeitherItsParentsPhaseNorItsMeasuring) {
  const Result result = measured(R"(
with wattmark.measure(out="cell") as result, wattmark.phase("fit"):
    if os.fork() == 0: raise SystemExit
    assert os.wait()[1] == 0
    time.sleep(0.3)
assert result.wall_time >= 0.3)");
  EXPECT_GE(result.number(phase_named(result, "fit") + "/metrics/wall_time/value"), 0.3);
}

TEST_F(PythonPackage, WritesNothingIntoAFileThatHasTakenItsDescriptor) {
  const Result result = measured(
      "os.closerange(3, 100); files = [open('own', 'a') for _ in range(9)]; wattmark.log(loss=1)");
  EXPECT_EQ(read("own"), "");
  EXPECT_EQ(result.value("loss"), 1);
}

TEST_F(PythonPackage, SaysSoWhenItsBacklogOverflows) {
  const Result result = measured(R"(
wattmark._channel._MOST_HELD_BACK = 50
os.kill(os.getppid(), signal.SIGSTOP)
for step in range(2000): wattmark.log(loss=step)
os.kill(os.getppid(), signal.SIGCONT)
while wattmark._channel.channels[0]._backlog: wattmark._channel.channels[0].flush(True))");
  EXPECT_THAT(result.codes(), Contains("marks_dropped"));
}

TEST_F(PythonPackage, RefusesToDecorateAFunctionWhoseCallDoesNoWork) {
  EXPECT_THAT(alone("async def serve(): pass\ntry: wattmark.phase('a')(serve)\nexcept TypeError as "
                    "error: print(error)"),
              HasSubstr("inside it"));
}

TEST_F(PythonPackage, WritesToAContainersPipe) {
  write_job("with wattmark.phase('epoch', work=2): pass");
  EXPECT_THAT(
      sh("mkfifo news; exec 3<>news; WATTMARK_MARKS=$PWD/news python3 job.py; echo >&3; head -1 "
         "<&3 | tr '\\037\\0' '|;'")
          .output,
      ::testing::MatchesRegex(
          R"(mark \|enter\|[0-9.]+\|\|2.0:sample\|epoch;mark \|leave\|[0-9.]+\|\|\|epoch;.)"));
}

TEST_F(NvmlPythonPackage, MeasuresABlockAndOnlyThatBlock) {
  use_gpus("gpus=1 watts=200");
  EXPECT_EQ(alone(R"(
def spin(seconds):
    until = time.process_time() + seconds
    while time.process_time() < until: pass
spin(0.5)
with wattmark.measure("cell", out="r", carbon="fixed:100", tags={"n": 1}) as result:
    with wattmark.phase("fit"): spin(0.6)
assert result.energy == result.summary["metrics"]["energy"]["value"] and result.wall_time >= 0.6
print(result.path, repr(result).split(",")[0]))"),
            "r cell: ok\n");
  const Result result = show();
  expect_steady_power(result, 200);
  EXPECT_NEAR(result.value("cpu_time"), 0.6, 0.06);
  EXPECT_EQ(result.number(phase_named(result, "fit") + "/count"), 1);
  EXPECT_EQ(result.text("/tags/n"), "1");
}

TEST_F(PythonPackage, MeasurePassesOnTheBlocksErrorAndExplainsItsOwn) {
  EXPECT_THAT(
      alone(R"(
try:
    with wattmark.measure() as result: raise KeyboardInterrupt
except KeyboardInterrupt: print(result.summary["status"])
for options in [{"carbon": "country:XX"}, {"program": "no-such-program"}]:
    try:
        with wattmark.measure(**options): print("the block ran")
    except wattmark.MeasureError as error: print(error))"),
      ::testing::MatchesRegex("ok\nerror: [^\n]*XX[^\n]*\ncannot run no-such-program[^\n]*\n"));
}

}  // namespace
}  // namespace wattmark::test
