#include <csignal>

#include "cluster/hosts.hpp"
#include "os/environment.hpp"

namespace wattmark::test {
namespace {

using RootSsh = Hosts;

TEST_F(RootSsh, TwoHostsWithSlowLinksAreNamedAndAreClearedOnceRepaired) {
  make("ssh", 5);
  // A real link is limited by its wire, and not by the CPUs that these hosts share.
  const std::string limit = "tc qdisc replace dev eth0 root tbf burst 64kb latency 20ms rate";
  sh(strf("for i in 1 2 3 4 5; do ./on h$i {} $((i == 3 || i == 5 ? 5 : 100))mbit; done", limit));
  const Result result = json(cluster + "network --quick --threshold 40% --out s", 1);
  EXPECT_THAT(hosts_in(result, "/outliers"), ElementsAre("h3", "h5"));
  // A busy machine can only lower the rates.
  const double slow = result.number("/outliers/0/value");
  const double usual = result.number("/outliers/0/median");
  EXPECT_LT(slow, 6e6);
  EXPECT_GT(usual, 25e6);
  EXPECT_LT(usual, 100e6);
  EXPECT_NEAR(result.number("/outliers/0/ratio"), slow / usual, 1e-9);
  EXPECT_EQ(result.text("/outliers/0/cause"), "4 of its 4 links out are slow");
  EXPECT_EQ(result.size("/missing") + result.size("/slow_links"), 0U);
  EXPECT_EQ(show("s").size("/runs"), 20U);
  EXPECT_EQ(sh("cd 'home/h2/of h2'; ls | wc -l; ls */bin").output,
            "1\nwattmark\nwattmark-gpu\nwattmark-init\nwattmark-serve\n")
      << "and no run is left";
  expect_no_process();
  EXPECT_EQ(sh("wattmark report s --output s.html && grep -c '<rect' s.html").output, "20\n");
  EXPECT_THAT(read("s.html"),
              ::testing::ContainsRegex("Timelines of network on h[1-5], with h[1-5]"));

  sh(strf("./on h3 {} 100mbit", limit));
  const std::string kept = show("s/h1/network-to-h2/network").text("/started");
  EXPECT_THAT(hosts_in(json("./on sw wattmark cluster --resume s --again h3", 1), "/outliers"),
              ElementsAre("h5"));
  EXPECT_EQ(show("s/h1/network-to-h2/network").text("/started"), kept);
  EXPECT_EQ(sh("ls -d s/*/*/network.earlier | wc -l").output, "8\n");
}

TEST_F(RootSsh, MovingANodesFolderOutRepeatsItsLinksInToo) {
  make("ssh", 2);
  sh(cluster + "network --quick --out s");
  const std::string before = show("s/h1/network-to-h2/network").text("/started");
  expect_refusal(cluster + "--resume s --again h22", 2, "no node 'h22'. Did you mean 'h2'?");
  expect_refusal(cluster + "--again h2", 2, "--again goes with --resume");
  sh("mv s/h2 repaired; " + cluster + "--resume s");
  EXPECT_NE(show("s/h1/network-to-h2/network").text("/started"), before);
  EXPECT_EQ(show("s").size("/runs"), 2U);
}

TEST_F(RootSsh, RoundsThatWereCutShortAreNotFineAndLeaveNothingInTheWay) {
  make("ssh", 3);
  for (const int signal : {SIGKILL, SIGINT}) {
    const std::string said = strf("said{}", signal);
    const int pid = start(strf("exec {} network --quick --out s{} 2>{}", cluster, signal, said));
    wait_for_text(said, "round 2", kTimeToReachHosts);
    if (signal == SIGKILL)
      expect_refusal("./on sw wattmark cluster --resume s9", 2, "another wattmark");
    kill(-pid, signal);
    wait_for(pid);
    EXPECT_THAT(sh(strf("wattmark outliers s{}", signal)).output,
                HasSubstr("stopped before the last round"));
  }
  expect_no_process();
  expect_nothing_missing("./on sw wattmark cluster --resume s2 --json");
  EXPECT_EQ(show("s2").size("/runs"), 6U);
}

TEST_F(RootSsh, AJobThatWasLeftIsOnlyCollectedWhereverNewWorkWouldGo) {
  make("ssh", 1);
  const int pid = start("exec " + cluster + "--out s" + waiting_job());
  wait_until_begun(1);
  kill(-pid, SIGKILL);
  wait_for(pid);
  EXPECT_THAT(sh("wattmark outliers s").output, HasSubstr("its results have not come home"));
  sh("wattmark node stop \"$PWD\"/home/h1/*/on-h1/*");
  sh("./on sw wattmark cluster --resume s --work-dir '~/other'");
  EXPECT_EQ(show("s/h1/job").text("/status"), "interrupted");
  EXPECT_EQ(read("began-h1"), "began\n");

  const Result own = json(cluster + "--json -- sh -c 'echo error: mine >&2; exit 2' #", 1);
  EXPECT_THAT(own.text("/missing/0/reason"), HasSubstr("failed with exit code 2"));
}

TEST_F(RootSsh, AStopThatDoesNotArriveIsSentAgain) {
  make("ssh", 1);
  write("ssh",
        "#!/bin/sh\ncase \"$*\" in *'node stop'*) mkdir lost && exit 255;; esac; exec /usr/bin/ssh "
        "\"$@\"\n");
  const int pid = start("chmod +x ssh; ANSIBLE_SSH_EXECUTABLE=./ssh exec " + cluster + "--out s" +
                        waiting_job());
  wait_until_begun(1);
  kill(-pid, SIGINT);
  EXPECT_THAT(wait_for(pid).errors, HasSubstr("asked again to stop"));
  EXPECT_EQ(show("s/h1/job").text("/status"), "interrupted");
}

TEST_F(RootSsh, AThrottlingGpuADeadHostAndAnUnknownKeyAreNamedAndThenResumed) {
  make("ssh", 5);
  for (const char* host : {"h1", "h3", "h4", "h5"}) give_gpus(host, "gpus=2");
  give_gpus("h2", "gpus=2 heat_at=0");
  sh("cp known_hosts all_hosts; sed -i /10.77.0.5/d known_hosts");
  write("job.yaml",
        "name: job\ncommand: [sh, -c, 'echo began | tee ../began-$WATTMARK_NODE; until [ -e ../go "
        "]; do sleep 0.1; done; echo "
        "100']\n"
        "metrics: {rate: {better: higher, regex: '(\\d+)'}}\n");
  const int pid = start(cluster + "job.yaml --repeat 1 --out s --json");
  wait_until_begun(4);
  wait_until([&] { return !sh("cat home/h4/*/on-h4/*/results/job/stdout.log").output.empty(); });
  for (const int each : descendants_of(getpid())) {
    std::error_code gone;
    if (each != std::stoi(read("h4.pid")) &&
        process_facts(each).value_or(ProcessFacts()).name != "sshd" &&
        std::filesystem::read_symlink(strf("/proc/{}/ns/net", each), gone) ==
            std::filesystem::read_symlink(strf("/proc/{}/ns/net", std::stoi(read("h4.pid")))))
      kill(each, SIGKILL);
  }
  write("go", "");
  const Finished finished = wait_for(pid);
  EXPECT_EQ(finished.status, 1);
  const Result first(finished.output);
  EXPECT_THAT(hosts_in(first, "/outliers"), ElementsAre("h2"));
  EXPECT_THAT(first.text("/outliers/0/cause"), HasSubstr("overheats"));
  ASSERT_THAT(hosts_in(first, "/missing"), ElementsAre("h4", "h5"));
  EXPECT_THAT(first.text("/missing/1/reason"), HasSubstr("Host key verification failed"));
  EXPECT_TRUE(first.is_partial("energy"));
  EXPECT_EQ(show("s/h4/job").text("/status"), "interrupted");
  EXPECT_THAT(first.codes(), IsEmpty());

  const std::string began = show("s/h1/job").text("/started");
  sh("cp all_hosts known_hosts");
  EXPECT_EQ(json(cluster + "--resume s", 1).size("/missing"), 0U);
  EXPECT_EQ(show("s/h1/job").text("/started"), began);
  EXPECT_EQ(show("s").size("/runs"), 5U);
  EXPECT_EQ(read("s/h4/job.earlier/stdout.log"), "began\n");
}

TEST_F(RootSsh, ASetKeepsItsNodesAndItsThreshold) {
  make("ssh", 4);
  expect_refusal(cluster + "--nodes h1,h9 -- true", 2, "no host or group that matches h9");
  expect_refusal(cluster + "--package none.tgz -- true", 2, "there is no file none.tgz");
  EXPECT_THAT(sh(cluster + "--nodes h1 --work-dir /proc/w -- true").output,
              HasSubstr("its work folder cannot be used"));
  sh("cp known_hosts all_hosts; sed -i /10.77.0.2/d known_hosts");
  EXPECT_EQ(sh(cluster + "--nodes h1,h2,h3 --threshold 3% --out s -- true").status, 1);
  EXPECT_THAT(sh("wattmark report s --output s.md && grep Total s.md").output, HasSubstr("J\\*"));
  sh("cp all_hosts known_hosts; mv s/h1 mended");
  const Result resumed = expect_nothing_missing(cluster + "--resume s --json");
  EXPECT_EQ(resumed.size("/hosts"), 3U);
  EXPECT_EQ(show("s").size("/runs"), 3U);
  EXPECT_DOUBLE_EQ(resumed.number("/threshold"), 0.03);
  EXPECT_DOUBLE_EQ(
      Result(sh("wattmark outliers s --threshold 9% --json").output).number("/threshold"), 0.09);
  write("other.ini", "g1 ansible_connection=local\n");
  expect_refusal("./on sw wattmark cluster --inventory other.ini --resume s", 2,
                 "no host or group that matches h1");
  sh("wattmark cluster --inventory other.ini --out t -- true");
  expect_refusal(cluster + "--resume t", 2, "none of these nodes is in that set");
}

TEST_F(RootSsh, ResumeAloneHasTheSetsOwnOptions) {
  make("ssh", 1);
  // In place of wattmark on the node, this keeps the plans that it is sent.
  write("package/bin/wattmark",
        "#!/bin/sh\n[ \"$2\" != start ] || tr , '\\n' | base64 -d >>../plans\n");
  sh("chmod +x package/bin/wattmark; tar -czf package.tgz package");
  const std::string options = "--package package.tgz --work-dir '~/other' --image i ";
  sh(cluster + options + "--out s --engine-arg=--ipc=host --engine-arg=--init -- true");
  expect_refusal(cluster + "--resume s --engine-arg=--other", 2, "other benchmarks or options");
  sh("rm -r plans home/h1/other; sed -i 's/\"waiting\"/\"other\"/' s/cluster.json; mkdir "
     "elsewhere; "
     "cd elsewhere; ANSIBLE_CONFIG=../ansible.cfg ../on sw wattmark cluster --resume ../s");
  EXPECT_THAT(read("plans"),
              ::testing::ContainsRegex("--engine-arg=--ipc=host.*--engine-arg=--init"));
  EXPECT_TRUE(exists("home/h1/other"));

  sh(cluster + options + "--out t --engine-arg=--env=HF_TOKEN=hunter2 -- true");
  EXPECT_EQ(sh("grep -rl hunter2 t").output, "");
  expect_refusal(cluster + "--resume t", 2, "--engine-arg may hold a secret, which was not stored");
}

TEST_F(RootSsh, ASecretIsNotStoredSoResumingNeedsTheCommandAgain) {
  make("ssh", 2);
  const std::string command = " -- sh -c 'test ${#1} = 7' --token hunter2";
  expect_nothing_missing(cluster + "--out s --json" + command);
  EXPECT_EQ(sh("grep -rl hunter2 s; rm -r s/h2").output, "");
  expect_refusal(cluster + "--resume s", 2, "Give the whole command again after --");
  expect_refusal(cluster + "--resume s -- other --token hunter2", 2, "other benchmarks or options");
  expect_nothing_missing(cluster + "--resume s --json" + command);
  EXPECT_EQ(show("s/h2/sh").text("/status"), "ok");
  EXPECT_EQ(sh("grep -rl hunter2 s").output, "");
}

TEST_F(RootSsh, TheManualsAcceptanceRunsTheStandardSuite) {
  make("ssh", 2);
  write("contract.yaml", "nodes: 2\nlimits:\n  network/bitrate: {min: 1 Mbit/s}\n");
  EXPECT_THAT(run_examples("jobs/accepting.md", "wattmark() { ./on sw wattmark \"$@\"; }"),
              HasSubstr("pass: all 2 nodes meet"));
  EXPECT_GT(show("delivery/h2/disk-random").value("read_iops"), 0);
  EXPECT_THAT(read("sign-off.html"), HasSubstr("For the vendor"));
}

TEST_F(RootSsh, AJobOutlivesItsCoordinatorAndResumeCollectsIt) {
  make("ssh", 2);
  for (const int signal : {SIGKILL, SIGHUP}) {
    sh("rm -rf s go began-* saved-* ended-*");
    const int pid = start("exec " + cluster + "--out s" + waiting_job());
    wait_until_begun(2);
    kill(-pid, signal);
    EXPECT_EQ(wait_for(pid).status, 128 + signal);
    // One job has ended by the time that it is resumed, and the other is still running.
    const bool waits = signal == SIGKILL;
    if (waits) write("go", "");
    wait_until([&] { return !waits || (exists("ended-h1") && exists("ended-h2")); });
    const int resumed = start("./on sw wattmark cluster --resume s --json 2>said");
    wait_for_text("said", "h2: collecting", kTimeToReachHosts);
    write("go", "");
    EXPECT_EQ(Result(wait_for(resumed).output).size("/missing"), 0U) << read("said");
    for (const char* host : {"h1", "h2"}) expect_job_is_home("s", host);
    EXPECT_EQ(sh("find home -name 'on-*'; rm said").output, "");
  }
  expect_no_process();
}

TEST_F(RootSsh, AJobOutlivesAFullDiskOnTheCoordinator) {
  make("ssh", 2);
  // Only a whole path goes through the coordinator's mounts.
  const std::string disk = path("disk");
  ASSERT_EQ(sh(strf("mkdir disk; ./on sw mount -t tmpfs -o size=20m none {}", disk)).status, 0);
  const int pid = start(strf("{}--out {}/s{}", cluster, disk, waiting_job()));
  wait_until_begun(2);
  sh(strf("./on sw sh -c 'head -c 21m /dev/zero >{}/filler'; touch go", disk));
  const Finished full = wait_for(pid);
  EXPECT_EQ(full.status, 2);
  EXPECT_THAT(full.errors, ::testing::AllOf(HasSubstr("h1: its results wait in "),
                                            HasSubstr("No space left on device"),
                                            HasSubstr("wattmark cluster --resume " + disk)));
  // With room for only a part, nothing is removed from the nodes either.
  const std::string resume = strf("./on sw wattmark cluster --resume {}/s --json", disk);
  sh(strf("./on sw truncate -s 18m {}/filler", disk));
  EXPECT_THAT(hosts_in(Result(sh(resume).output), "/missing"), ElementsAre("h1", "h2"));
  expect_nothing_missing(strf("./on sw rm {}/filler; {}", disk, resume));
  for (const char* host : {"h1", "h2"}) expect_job_is_home(disk + "/s", host);
}

TEST_F(RootSsh, AJobOutlivesACutConnection) {
  make("ssh", 2);
  const int pid = start(cluster + "--out s --json" + waiting_job());
  wait_until_begun(2);
  sh("./on sw ip link set v2 down; touch go");
  const Finished cut = wait_for(pid);
  ASSERT_THAT(hosts_in(Result(cut.output), "/missing"), ElementsAre("h2"));
  EXPECT_THAT(cut.errors, HasSubstr("What was started on h2 may still be running"));
  expect_job_is_home("s", "h1");
  expect_nothing_missing("./on sw ip link set v2 up; ./on sw wattmark cluster --resume s --json");
  expect_job_is_home("s", "h2");
}

class SiteSettings : public Hosts {
 protected:
  void expect_them_to_apply() {
    make("ssh", 3);
    sh("chmod 755 . home/*; mkdir -m 1777 open");
    write("ansible.cfg", read("ansible.cfg") + "[defaults]\nforks = 1\n");
    write(
        "site.ini",
        strf(
            R"(h1 ansible_host=10.77.0.1 ansible_become=true ansible_become_method=su ansible_become_user=nobody ansible_become_flags='-s /bin/sh' wattmark_work_dir={0}open/h1
h2 ansible_host=10.77.0.2 ansible_ssh_common_args="-o 'ProxyCommand ssh -F /dev/null -i id -o UserKnownHostsFile=known_hosts -W %h:%p root@10.77.0.3'"
here ansible_connection=local
[all:vars]
ansible_user=root
ansible_ssh_private_key_file={0}id
)",
            path("").string()));
    // With one fork, this ends only if the job runs on every node at once.
    write("meet.sh", strf(R"sh(id -un; pwd; echo "$SSH_CLIENT"; cd '{}'; touch "met-$WATTMARK_NODE"
until [ "$(ls met-* | wc -l)" = 3 ]; do sleep 0.1; done)sh",
                          path("open").string()));
    expect_nothing_missing(
        "./on sw wattmark cluster --inventory site.ini --out s --timeout 2m --json -- sh "
        "$PWD/meet.sh");
    EXPECT_THAT(read("s/h1/meet/stdout.log"), ::testing::StartsWith("nobody\n"));
    EXPECT_THAT(read("s/h2/meet/stdout.log"), HasSubstr("\n10.77.0.3 "));
    EXPECT_THAT(read("s/here/meet/stdout.log"), HasSubstr(path("").parent_path().string() + '\n'));
  }
};
using RootSite = SiteSettings;
using SlowSite = SiteSettings;

TEST_F(RootSite, BecomeJumpHostsAndForksApply) {
  expect_them_to_apply();
}

TEST_F(SlowSite, TheNewestAnsibleDoesTheSame) {
  const std::string newest = environment_variable("NEWEST_ANSIBLE").value_or("");
  ASSERT_TRUE(is_present(newest + "/ansible-playbook")) << "scripts/test --slow installs it";
  environment["PATH"] = newest + ':' + environment["PATH"];
  expect_them_to_apply();
}

TEST_F(RootSite, AnotherConnectionPluginAndAnSshTimeoutApply) {
  make("ssh", 1);
  write("ssh", "#!/bin/sh\necho \"$@\" >>ssh-arguments; exec /usr/bin/ssh \"$@\"\n");
  write("inventory.ini", read("inventory.ini") +
                             "ansible_ssh_timeout=77\nansible_ssh_executable=./ssh\n[more]\n" +
                             strf("jail ansible_connection=community.general.chroot ansible_host=/ "
                                  "wattmark_work_dir={}\n",
                                  path("jail").string()));
  expect_nothing_missing("chmod +x ssh; " + cluster + "--out s --json -- echo in");
  EXPECT_EQ(read("s/jail/echo/stdout.log"), "in\n");
  EXPECT_THAT(read("ssh-arguments"), HasSubstr("ConnectTimeout=77"));
}

TEST_F(RootSsh, AnOpenMpiJobAcrossTwoHostsGivesFlopsPerWatt) {
  make("ssh", 2);
  give_gpus("h1", "gpus=1 watts=100");
  give_gpus("h2", "gpus=1 watts=300");
  sh("sed -e '6s/^[0-9]*/600/; 11s/^[0-9]*/1/; 12s/^[0-9]*/2/' "
     "/usr/share/doc/hpcc/examples/_hpccinf.txt >hpccinf.txt");
  const Result result = json(
      cluster +
      R"x(--out s --json --repeat 2 --metric 'flops:TFLOP/s:higher:HPL_Tflops=(\S+)' -- mpirun \
        --allow-run-as-root -H 10.77.0.1,10.77.0.2 --bind-to none --mca btl self,tcp --mca mpi_yield_when_idle 1 \
        --mca plm_rsh_no_tree_spawn 1 --mca plm_rsh_args "-F /dev/null -i id -o UserKnownHostsFile=known_hosts" \
        sh -c 'hostname; hpcc; [ $OMPI_COMM_WORLD_RANK = 1 ] || grep HPL_Tflops hpccoutf.txt | tail -1' #)x");
  EXPECT_EQ(sh("grep ^h s/stdout.log | sort | xargs").output, "h1 h1 h2 h2\n");
  EXPECT_EQ(result.text("/job/status"), "ok");
  EXPECT_EQ(result.text("/job/metrics/flops_per_watt/unit"), "TFLOP/s/W");
  for (const char* trial : {"0", "1"}) {
    const auto value = [&](const char* name) {
      return result.number(strf("/job/metrics/{}/values/{}", name, trial));
    };
    const double printed = std::stod(
        sh(strf("grep HPL_Tflops hpccoutf.txt | sed -n \"$(({} + 1))s/.*=//p\"", trial)).output);
    EXPECT_DOUBLE_EQ(value("flops"), printed);
    EXPECT_NEAR(value("flops_per_watt"), printed / (value("energy") / value("wall_time")),
                printed * 1e-9);
  }
  EXPECT_NEAR(result.number("/job/metrics/gpu_energy/value"),
              400 * result.number("/job/metrics/wall_time/value"),
              result.number("/job/metrics/gpu_energy/uncertainty"));
  EXPECT_GT(result.number("/job/nodes/1/share"), 0.6);
  expect_no_process();
}

TEST_F(RootSsh, WordsStayWordsAndControlCKeepsWhatThereIs) {
  make("ssh", 2);
  write("words", "$(touch pwned) `touch pwned` {{ 6*7 }} '; \"\n");
  expect_nothing_missing(
      cluster +
      R"x(--out a --json -- sh -c 'printf "%s\n" "$1"; echo kept >$WATTMARK_FILES/f' - "$(cat words)" #)x");
  EXPECT_EQ(read("a/h2/sh/stdout.log"), read("words"));
  EXPECT_EQ(read("a/h1/sh/files/f"), "kept\n");
  for (const char* name :
       {"\"{{ lookup('pipe', 'touch pwned') }}\"", "'h;touch pwned'", "-oProxyCommand=touch"}) {
    write("odd.yaml", strf("all:\n  hosts:\n    {}:\n", name));
    expect_refusal("./on sw wattmark cluster --inventory odd.yaml cpu", 2,
                   "cannot be a node's name");
  }
  EXPECT_EQ(sh("find . -name pwned").output, "");

  const int pid =
      start("exec " + cluster +
            "--out s -- sh -c 'echo began | tee ../began-$WATTMARK_NODE; workload=" + workload() +
            "; $workload load f 600 & wait'");
  wait_until_begun(2);
  kill(-pid, SIGINT);
  EXPECT_EQ(wait_for(pid).status, 130);
  EXPECT_EQ(show("s/h2/sh").text("/status"), "interrupted");
  EXPECT_EQ(read("s/h1/sh/stdout.log"), "began\n");
  expect_no_process();
}

}  // namespace
}  // namespace wattmark::test
