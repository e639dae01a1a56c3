// Real podman, the real docker client on podman's socket, and real apptainer, with an image of
// busybox.

#include <csignal>

#include "support/image_sandbox.hpp"

namespace wattmark::test {
namespace {

using RootImages = ImageSandbox;

class Engines : public RootImages, public ::testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    environment["WATTMARK_ENGINE"] = GetParam();
    if (is_apptainer()) {
      write("root/.singularity.d/runscript", "#!/bin/sh\necho its own\n");
      const Finished built =
          sh("chmod +x root/.singularity.d/runscript; apptainer build small.sif root");
      ASSERT_EQ(built.status, 0) << built.errors;
      image = "--image small.sif ";
      return;
    }
    import("localhost/small:1");
    if (GetParam() != "docker") return;
    start("exec podman system service -t 0 $DOCKER_HOST");
    wait_until([&] { return sh("docker ps").status == 0; });
  }
  static bool is_apptainer() { return GetParam() == "apptainer"; }

  std::string image = "--image localhost/small:1 ";
};
INSTANTIATE_TEST_SUITE_P(Root, Engines, ::testing::Values("podman", "docker", "apptainer"),
                         [](const auto& each) { return each.param; });

TEST_P(Engines, RunTheImagesOwnCommandAndRecordItsDigest) {
  const Result result = run(image);
  EXPECT_EQ(read("r/stdout.log"), "its own\n");
  EXPECT_EQ(result.text("/name"), "small");
  EXPECT_EQ(result.text("/container/engine"), GetParam());
  EXPECT_THAT(result.text("/container/digest"), ::testing::MatchesRegex("sha256:[0-9a-f]{64}"));
  EXPECT_THAT(
      sh(is_apptainer() ? "sha256sum small.sif" : "podman inspect localhost/small:1").output,
      HasSubstr(result.text("/container/digest").substr(7)));
  expect_nothing_left();
}

TEST_P(Engines, GiveAsMuchSharedMemoryAsTheHostHas) {
  const std::string size = "stat -f -c %b /dev/shm";
  run(image + "-- sh -c 'dd if=/dev/zero of=/dev/shm/batch bs=1M count=80 && " + size + "'");
  EXPECT_EQ(show().text("/status"), "ok") << read("r/stderr.log");
  // Apptainer mounts a tmpfs of the kernel's default size, whatever the host's is.
  if (is_apptainer()) return;
  EXPECT_EQ(read("r/stdout.log"), sh(size).output);
  EXPECT_EQ(sh("wattmark run --engine-arg=--shm-size=1m " + image + "-- " + size).output, "256\n");
  for (const char* own :
       {"--ipc=host", "--ipc --engine-arg=host", "--ipc=private", "--volume=/dev/shm:/dev/shm"}) {
    const Finished finished = sh(strf("wattmark run --engine-arg={} {}-- {}", own, image, size));
    EXPECT_EQ(finished.output, sh(size).output) << own << finished.errors;
  }
}

TEST_P(Engines, MeasureTheContainerAndNotTheClient) {
  // The shell's own account of its time is the independent figure.
  const Result result =
      run(image + R"(-- sh -c 'wattmark mark spin; i=0; while [ $i -lt 300000 ]; do i=$((i+1)); done
      wattmark mark fill --work 200:MiB; dd if=/dev/zero of=/dev/null bs=200M count=1 2>/dev/null; read -r stat </proc/$$/stat; echo $stat')");
  const double ticks = std::stod(sh("awk '{print $14+$15+$16+$17}' r/stdout.log").output);
  EXPECT_GT(ticks, 15);
  // Each of the four times is rounded down to a tick, and the shell then has to exit.
  EXPECT_GE(result.value("cpu_time"), ticks / 100);
  EXPECT_LT(result.value("cpu_time"), (ticks + 6) / 100);
  EXPECT_NEAR(result.value("max_rss") / 0x1p20, 202, 4);
  EXPECT_EQ(result.text(strf("/phases/{}/name", result.size("/phases") - 1)), "fill");
  EXPECT_EQ(result.number(strf("/phases/{}/work/amount", result.size("/phases") - 1)), 200);
  EXPECT_LT(run(image + "-- true").value("max_rss"), 5e6) << "any client is far larger";
}

TEST_P(Engines, CountTheTimeOfProcessesThatAreLeftRunning) {
  const Result result = run(image + R"(-- sh -c '(i=0; while [ $i -lt 300000 ]; do i=$((i+1)); done
      read -r stat </proc/self/stat; echo $stat; touch /tmp/done; sleep 100) &
      until [ -e /tmp/done ]; do sleep 0.2; done')");
  const double ticks = std::stod(sh("awk '{print $14+$15}' r/stdout.log").output);
  EXPECT_GT(ticks, 15);
  EXPECT_GE(result.value("cpu_time"), ticks / 100);
}

TEST_P(Engines, TheJobAndItsOutputOutliveWattmark) {
  const int pid = start(
      "mkfifo input; exec wattmark run --out r " + image +
      "-- sh -c 'echo kept >/tmp/file; echo ready; read -r word; cat /tmp/file' <>input >passed");
  wait_for_text("passed", "ready");
  kill(pid, SIGKILL);
  wait_for(pid);
  sh("wattmark run " + image + "-- true; echo go >input");
  wait_for_text("passed", "ready\nkept\n");
}

TEST_P(Engines, PassArgumentsInputAndOutputWhole) {
  write(
      "job",
      R"(echo piped | wattmark run --quiet --out r )" + image +
          R"(-- sh -c 'cat; printf "[%s]" "$@" >&2; seq 100000' - "it's" 'a "b" c' '$HOME' '`id`;' '' '\')");
  const Finished finished = sh("sh job");
  EXPECT_EQ(finished.errors, R"([it's][a "b" c][$HOME][`id`;][][\])");
  EXPECT_TRUE(finished.output == "piped\n" + sh("seq 100000").output);
  EXPECT_TRUE(read("r/stdout.log") == finished.output);
}

TEST_P(Engines, KeepFilesAfterAFailureAndFollowNoLink) {
  write("private.yml", "time: 99\n");
  const Result result =
      run(image +
          strf(R"(-- sh -c 'mkdir -p /root/results/d; cd /root/results; echo "time: 4" >metrics.yml
      ln -s {0} out; ln -s ../../../../private.yml d/up; ln -s ../metrics.yml d/near; mkfifo pipe
      cp /bin/busybox su; chmod 4755 su; echo kept >$WATTMARK_FILES/own; ln -s {0} $WATTMARK_FILES/metrics.yml; exit 7')",
               path("private.yml").string()));
  EXPECT_EQ(result.number("/exit_code"), 7);
  EXPECT_EQ(result.value("score"), 4);
  EXPECT_EQ(read("r/files/own"), "kept\n");
  EXPECT_EQ(sh("cd r/files; find . -type l -o -type p -o -perm -4000").output,
            "./results/d/near\n");
  EXPECT_EQ(read("r/files/results/out.link"), path("private.yml").string() + '\n');
  EXPECT_THAT(result.codes("notes"), Contains("links_dropped"));
  expect_nothing_left();
}

TEST_P(Engines, EndEverythingOnATimeOut) {
  const Result result = run(
      image +
      R"(--timeout 1 -- sh -c 'trap "" TERM; echo so far >$WATTMARK_FILES/f; sleep 600 & sleep 600')");
  EXPECT_EQ(result.text("/status"), "timeout");
  EXPECT_EQ(read("r/files/f"), "so far\n");
  expect_nothing_left();
}

TEST_P(Engines, PassControlCOnOnce) {
  const int pid =
      start("exec wattmark run --out r " + image +
            R"(-- sh -c 'trap "echo caught" INT; (echo ready; exec sleep 600); sleep 1; exit 9')");
  wait_for_text("r/stdout.log", "ready");
  kill(-pid, SIGINT);
  EXPECT_EQ(wait_for(pid).status, 9);
  EXPECT_EQ(read("r/stdout.log"), "ready\ncaught\n");
  EXPECT_EQ(show().text("/status"), "interrupted");
  expect_nothing_left();
}

TEST_P(Engines, RunTwoAtOnceAndEachTrialAfresh) {
  const std::string job =
      image + "--repeat 2 -- sh -c 'test ! -e /tmp/seen && touch /tmp/seen && sleep 1 && echo $0' ";
  const int first = start("wattmark run --out a " + job + "a");
  EXPECT_EQ(sh("wattmark run --out b " + job + "b").output, "b\nb\n");
  EXPECT_EQ(wait_for(first).output, "a\na\n");
  for (const char* name : {"a", "b"})
    EXPECT_THAT(show(name).codes(), Not(Contains("container_left")));
  expect_nothing_left();
}

TEST_P(Engines, NameWhatIsMissingAndKeepSecretsOutOfTheRun) {
  const Finished missing =
      sh(strf("wattmark run --out r --image {}", is_apptainer() ? "no.sif" : "127.0.0.1:1/no"));
  EXPECT_EQ(missing.status, 125);
  EXPECT_THAT(missing.errors,
              HasSubstr(is_apptainer() ? "there is no image no.sif" : "It has localhost/small:1"));
  expect_refusal("PATH=/nowhere " + program() + " run --out r " + image, 125,
                 GetParam() + " is not installed");
  expect_refusal("wattmark run --out r --engine-arg=--nonsense=hunter2 " + image, 125,
                 "--nonsense");
  EXPECT_FALSE(exists("r"));
  EXPECT_EQ(run(image + "-- no-such-program").number("/exit_code"), 127);

  const Result result = run(
      image +
      R"(--log-level trace --engine-arg=--env --engine-arg=KEY=hunter2 -- sh -c 'echo ${#KEY}')");
  EXPECT_EQ(read("r/stdout.log"), "7\n");
  EXPECT_EQ(result.text("/container/options/0"), "--env");
  EXPECT_EQ(sh("grep -r hunter2 r").output, "");
  expect_nothing_left();
}

// No engine here has a GPU to give, so this checks the words and no more.
TEST_P(Engines, AreAskedForExactlyTheMeasuredGpus) {
  use_gpus("gpus=4 busy=100 length=0");
  spy_on(GetParam(), "^(--device=|--gpus$|.device=|--nv$)");
  const Result result = run(image + "--gpus 1,3 -- sh -c 'sleep 1.2; echo $CUDA_VISIBLE_DEVICES'");
  const std::string a = result.text("/gpus/0/uuid");
  const std::string b = result.text("/gpus/1/uuid");
  const std::map<std::string, std::string> wanted{
      {"docker", strf("\n--gpus\n\"device={},{}\"\n", a, b)},
      {"podman", strf("\n--device=nvidia.com/gpu={}\n--device=nvidia.com/gpu={}\n--sec", a, b)},
      {"apptainer", "\n--nv\n"}};
  EXPECT_THAT(read("said"), HasSubstr(wanted.at(GetParam())));
  EXPECT_EQ(read("r/stdout.log"), is_apptainer() ? strf("{},{}\n", a, b) : "\n");
  EXPECT_THAT(result.message("gpu_unused"), HasSubstr("GPU 1, 3"));
}

TEST_F(RootImages, AreNotRunWithoutTheirGpusWhenTheDriverHasNotStarted) {
  import("localhost/small:1", "");
  use_gpus("start=hang");
  expect_refusal("wattmark run --image localhost/small:1 --driver-wait 0.3 -- true", 125,
                 "had not started after 0.3 s");
}

TEST_F(RootImages, RunWherePodmanIsSetToShareTheHostsMemory) {
  import("localhost/small:1");
  sh("sed -i '1a ipcns=\"host\"' containers.conf");
  EXPECT_EQ(sh("wattmark run --image localhost/small:1 -- readlink /proc/self/ns/ipc").output,
            sh("readlink /proc/self/ns/ipc").output);
  expect_nothing_left();
}

TEST_F(RootImages, AnEngineThatDoesNotWorkIsPassedOver) {
  import("localhost/small:1", R"(-c 'ENTRYPOINT ["echo","entered"]' -c 'CMD ["usual"]')");
  environment.erase("WATTMARK_ENGINE");
  EXPECT_EQ(run("--image localhost/small:1").text("/container/engine"), "podman");
  EXPECT_EQ(read("r/stdout.log"), "entered usual\n");
  EXPECT_EQ(sh("wattmark run --image localhost/small:1 -- given").output, "entered given\n");
  EXPECT_EQ(sh("wattmark run --image localhost/small:1 --engine-arg=--entrypoint=seq -- 1").output,
            "1\n");
  expect_refusal("wattmark run --engine docker --image localhost/small:1", 125,
                 "docker does not work here");
}

TEST_F(RootImages, FilesOfAnotherUserInAReadOnlyImageBecomeOurs) {
  import("localhost/small:1", "-c USER=1234");
  run("--image localhost/small:1 --engine-arg=--read-only -- sh -c 'umask 777; id -u "
      ">$WATTMARK_FILES/who'");
  EXPECT_EQ(sh("cat r/files/who; stat -c '%u %a' r/files/who").output, "1234\n0 400\n");
}

TEST_F(RootImages, OneLeftByAKillIsReportedByTheNextRun) {
  import("localhost/small:1");
  const int pid = start(
      "exec wattmark run --out killed --image localhost/small:1 -- sh -c 'echo ready; sleep 600'");
  wait_for_text("killed/stdout.log", "ready");
  kill(pid, SIGKILL);
  wait_for(pid);
  const std::string message = run("--image localhost/small:1").message("container_left");
  ASSERT_THAT(message, HasSubstr("still running"));
  EXPECT_EQ(sh(message.substr(message.find("podman rm"))).status, 0);
  expect_nothing_left();
}

TEST_F(RootImages, TheManualsExampleSavesItsData) {
  import("localhost/mine:1");
  sh(strf(
      R"(sed -n '/^## Saving data/,/^```$/p' '{}/docs/containers.md' | sed '1,/^```sh/d;$d' >example)",
      source_folder()));
  EXPECT_EQ(sh("sh -e example").output, "weights\n");
  EXPECT_EQ(show("trained").value("score"), 12.5);
}

TEST_F(RootImages, TheScienceWorkloadsAreScoredByTheirOwnTime) {
  const std::string save =
      "mkdir -p /root/results; printf 'time: 41.5\\naccuracy: 0.98\\n' >/root/results/metrics.yml";
  add_program("bin/reconstruct", "echo Done cil_num_iter_10_alpha_0.1. Took 41.5s; " + save);
  add_program("bin/sciml-bench", "echo \"<BEGIN> $*\"; " + save);
  add_program("bin/python", "echo device: none; " + save);
  import("localhost/small:1", R"(-c 'CMD ["reconstruct"]')");
  const std::string names =
      "mantid-1gb mantid-4gb mantid-5gb mantid-8gb sciml-mnist sciml-stemdl sciml-regression "
      "redlionfish";
  EXPECT_THAT(json("wattmark bench mantid-1gb").text("/runs/0/warnings/0/message"),
              HasSubstr("scripts/build-images mantid-1gb"));
  sh(strf("for name in {}; do podman tag localhost/small:1 localhost/wattmark/$name; done", names));
  const Result set = json("wattmark bench --out r --repeat 1 " + names);
  ASSERT_EQ(set.size("/runs"), 8U);
  for (int i = 0; i < 8; ++i) EXPECT_EQ(set.number(strf("/runs/{}/metrics/score/value", i)), 41.5);
  EXPECT_EQ(
      read("r/sciml-stemdl/stdout.log"),
      "<BEGIN> run stemdl_classification --output_dir=/root/results/ -b epochs 10 -b gpus -1\n");
  import("localhost/silent:1");
  EXPECT_THAT(json("wattmark bench mantid-1gb --image localhost/silent:1", 1)
                  .text("/runs/0/warnings/0/message"),
              HasSubstr("there is no score"));
  EXPECT_EQ(
      sh(strf("'{}/scripts/build-images' --dry-run {} wattmark | wc -l", source_folder(), names))
          .output,
      "12\n");
}

TEST_F(RootImages, HplRunsInNvidiasImageWithARankForEachGpu) {
  add_program("bin/mpirun", "echo ranks $2; shift 2; exec \"$@\"");
  add_program(
      "workspace/hpl.sh",
      R"(sed -n 6p $2; echo $3; echo 'T/V                N    NB     P     Q         Time          Gflops (   per GPU)'
      echo 'WC0            92160  1024     1     2        10.00       5.218e+04 ( 2.609e+04)'
      echo '||Ax-b||_oo/(eps*(||A||_oo*||x||_oo+||b||_oo)*N)=   0.000243 ...... PASSED')");
  import("localhost/hpc:1");
  use_gpus("gpus=2");
  spy_on("podman", "^--device=");
  const Result set =
      json("wattmark bench hpl --out r --repeat 1 --set n=92160 --image localhost/hpc:1");
  EXPECT_EQ(set.number("/runs/0/metrics/flops/value"), 5.218e13);
  EXPECT_THAT(read("r/hpl/stdout.log"), ::testing::StartsWith("ranks 2\n92160 "));
  EXPECT_THAT(read("r/hpl/stdout.log"), HasSubstr("\n--no-multinode\n"));
  EXPECT_THAT(read("said"), HasSubstr("--ipc=host"));
}

}  // namespace
}  // namespace wattmark::test
