// What wattmark itself costs, with eight stand-in GPUs. Each figure is measured beside its
// yardstick in the same run, because the machines that run this are noisy.
//
// Usage: monitor_cost [driver] [calls] [start] [steady] [memory] [leaks] [output] [sysbench]
// [carbon] [stall] [series] [marks] [node]

#include <fcntl.h>
#include <netinet/in.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "measuring.hpp"
#include "meters/statistics.hpp"
#include "model/error.hpp"
#include "os/clock.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/filter.hpp"
#include "os/process_table.hpp"
#include "os/terminal.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

using Words = std::vector<std::string>;

Words under_wattmark(const Words& command, const Words& options = {}) {
  Words words{WATTMARK_PROGRAM, "run"};
  words.insert(words.end(), options.begin(), options.end());
  words.emplace_back("--");
  words.insert(words.end(), command.begin(), command.end());
  return words;
}

/// For every run that names no other. `node` changes it.
Path usual_sysfs = "/sys";

/// posix_spawn, because the cost of a fork would be added to both sides and flatter the ratio.
int start(Words words, const std::string& gpus = "gpus=8", const Path& sysfs = usual_sysfs,
          int output = -1) {
  static const Descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
  // A later setting replaces an earlier one.
  setenv("FAKE_NVML", ("call_ms=0 counter_ms=0 " + gpus).c_str(), 1);
  setenv("WATTMARK_SYSFS", sysfs.c_str(), 1);
  std::vector<char*> arguments(words.size() + 1);
  std::transform(words.begin(), words.end(), arguments.begin(),
                 [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_adddup2(&actions, output >= 0 ? output : nowhere.get(), stream);
  }
  int pid = 0;
  const int failure =
      posix_spawnp(&pid, words[0].c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw Error("cannot run {}", words[0]);
  return pid;
}

void stop(int pid) {
  kill(pid, SIGTERM);
  waitpid(pid, nullptr, 0);
}

double seconds_for(const Words& words, const std::string& gpus = "gpus=8") {
  const Seconds began = boot_time();
  int status = -1;
  waitpid(start(words, gpus), &status, 0);
  if (status != 0) throw Error("{} failed", words[0]);
  return (boot_time() - began).value;
}

constexpr std::string_view kSlowDriver = "gpus=8 call_ms=2 counter_ms=5";

/// The jobs' lengths differ, so that they end at every point of the counters' steps and the ticks.
void measure_slow_driver() {
  constexpr int kFurtherTrials = 5;
  const std::string gpus(kSlowDriver);
  std::vector<double> to_runs;
  std::vector<double> to_trials;
  for (const char* length : {"0", "0.13", "0.31", "0.57", "0.82", "1.04", "1.26", "2.09", "2.45"}) {
    const Words job{"sleep", length};
    const double alone = seconds_for(job);
    const double once = seconds_for(under_wattmark(job), gpus);
    const double often =
        seconds_for(under_wattmark(job, {"--repeat", std::to_string(1 + kFurtherTrials)}), gpus);
    to_runs.push_back(once - alone);
    to_trials.push_back((often - once) / kFurtherTrials - alone);
  }
  const auto report_added = [](const char* what, const std::vector<double>& times, double target) {
    const double most = *std::max_element(times.begin(), times.end());
    report(what, strf("{:.2f} s, and at most {:.2f} s", median(times), most),
           against(strf("{} s", target), most <= target));
  };
  report_added("Added to a run by a slow driver", to_runs, 0.5);
  report_added("  to each further trial", to_trials, 0.25);
}

/// From the stand-in's log of calls, over 20 s once the run has settled.
void measure_calls() {
  for (const auto& [what, settings] : Named<std::string>{{"Driver calls for each GPU", ""},
                                                         {"  on cards without GPM", "model=a100"},
                                                         {"  without a counter", "counter=3"}}) {
    std::filesystem::remove("calls");
    const double from = boot_time().value + 10;
    seconds_for(under_wattmark({"sleep", "31"}), strf("{} log=calls {}", kSlowDriver, settings));
    const std::string log = read_file("calls", 1 << 26);
    double calls = 0;
    double counter_reads = 0;
    for (const std::string_view line : split(log, '\n')) {
      const double time = parse_number(line.substr(0, line.find(' '))).value_or(0);
      if (time < from || time >= from + 20) continue;
      ++calls;
      if (contains(line, "TotalEnergy")) ++counter_reads;
    }
    report(what, strf("{:.1f} a second, {:.1f} of them for the counter", calls / 20 / 8,
                      counter_reads / 20 / 8));
  }
}

void measure_start() {
  std::vector<double> ours;
  std::vector<double> theirs;
  for (int i = 0; i < 300; ++i) {
    theirs.push_back(seconds_for({"/usr/bin/time", "true"}));
    ours.push_back(seconds_for(under_wattmark({"true"})));
  }
  const double ratio = median(ours) / median(theirs);
  report("Start and stop",
         strf("{:.1f}x /usr/bin/time ({:.2f} ms, {:.2f} ms)", ratio, median(ours) * 1e3,
              median(theirs) * 1e3),
         against("5x", ratio <= 5));
}

/// The service is a socket that takes connections and never answers.
void measure_hung_service() {
  const Descriptor service(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* const general = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (bind(service.get(), general, size) != 0 || listen(service.get(), 64) != 0 ||
      getsockname(service.get(), general, &size) != 0) {
    throw Error("cannot listen on loopback");
  }
  setenv("WATTMARK_GB_CARBON_URL", strf("http://127.0.0.1:{}", ntohs(address.sin_port)).c_str(), 1);
  setenv("XDG_CACHE_HOME", "cache", 1);
  std::array<std::vector<double>, 2> starts;
  std::array<std::vector<double>, 2> ends;
  for (size_t i = 0; i < 14; ++i) {
    const double began = unix_time().value;
    seconds_for(under_wattmark({"sh", "-c", "date +%s.%N > now"},
                               {"--carbon", i % 2 == 0 ? "fixed:1" : "gb:London"}));
    const double ran = std::stod(read_file("now", 100));
    starts.at(i % 2).push_back(ran - began);
    ends.at(i % 2).push_back(unix_time().value - ran);
  }
  const double delay = median(ends[1]) - median(ends[0]);
  report(
      "A hung carbon service",
      strf("start {:+.1f} ms, end {:+.2f} s", (median(starts[1]) - median(starts[0])) * 1e3, delay),
      against("2 s", delay <= 2));
}

struct Usage {
  double cpu = 0;
  double resident = 0;      ///< MiB, with shared pages counted in every process that has them.
  double proportional = 0;  ///< MiB, with shared pages divided among those processes.
  size_t descriptors = 0;
};

double number_after(const std::string& text, std::string_view label) {
  return std::strtod(&text.at(text.find(label) + label.size()), nullptr);
}

/// Of a process and its descendants, but for the workload.
Usage usage_of(int root) {
  std::vector<int> pids = descendants_of(root);
  pids.push_back(root);
  Usage usage;
  for (const int pid : pids) {
    if (process_facts(pid).value().name == "sleep") continue;
    const Path folder = strf("/proc/{}", pid);
    for (const std::string& task : names_in(folder / "task")) {
      usage.cpu +=
          number_after(read_attribute(folder / "task" / task / "schedstat").value(), "") * 1e-9;
    }
    const std::string memory = read_attribute(folder / "smaps_rollup").value();
    usage.descriptors += names_in(folder / "fd").size();
    usage.resident += number_after(memory, "\nRss:") / 1024;
    usage.proportional += number_after(memory, "\nPss:") / 1024;
  }
  return usage;
}

void measure_steady_state() {
  constexpr Seconds kSettling{10.5};
  constexpr Seconds kSpan{60};
  const Path zone = "sys/class/powercap/intel-rapl:0";
  std::filesystem::create_directories(zone);
  replace_file(zone / "name", "package-0");
  replace_file(zone / "energy_uj", "1");

  // They start apart, so that none finds the processor warmed by another.
  const auto staggered = [](int pid) {
    sleep_for(Seconds(0.19));
    return pid;
  };
  const Words job = under_wattmark({"sleep", "3600"});
  const std::vector<int> pids{
      staggered(start({BARE_LOOP})), staggered(start(job)), staggered(start(job, "gpus=8", "sys")),
      staggered(start(job, "gpus=8 model=a100")), start(job, "gpus=8 counter=3")};
  const auto all_usage = [&] {
    std::vector<Usage> usages(pids.size());
    std::transform(pids.begin(), pids.end(), usages.begin(), usage_of);
    return usages;
  };
  sleep_for(kSettling);
  const std::vector<Usage> before = all_usage();
  sleep_for(kSpan);
  const std::vector<Usage> after = all_usage();
  for (const int pid : pids) stop(pid);

  const auto rate = [&](size_t i) { return (after[i].cpu - before[i].cpu) / kSpan.value * 1e6; };
  const auto cpu = [&](size_t i) {
    return strf("{:.1f}x the bare loop ({:.0f}, {:.0f} us/s)", rate(i) / rate(0), rate(i), rate(0));
  };
  report("CPU at a 1 s interval", cpu(1), against("3x", rate(1) <= 3 * rate(0)));
  report("  with RAPL too", cpu(2));
  report("  on cards without GPM", cpu(3));
  report("  on cards without an energy counter", cpu(4));
}

/// Each runs alone, so that it shares its pages with no other wattmark.
void measure_memory() {
  const Words job = under_wattmark({"sleep", "3600"}, {"--interval", "10ms"});
  const int pid = start(job);
  // By then every periodic task has run once, and brought its code into memory.
  sleep_for(Seconds(32));
  const Usage late = usage_of(pid);
  stop(pid);
  const auto figure = [](const Usage& usage) {
    return strf("{:.1f} MiB (resident sizes add to {:.1f})", usage.proportional, usage.resident);
  };
  report("Memory of all processes", figure(late), against("8 MiB", late.proportional <= 8));

  const Ends terminal = make_pseudo_terminal(-1).value();
  set_terminal_size(terminal.ours.get(), {24, 80});
  setenv("TERM", "xterm", 1);
  const int watched = start(job, "gpus=8", usual_sysfs, terminal.theirs.get());
  sleep_for(Seconds(2.5));
  const Usage live = usage_of(watched);
  report("  with the live status", figure(live), against("8 MiB", live.proportional <= 8));
  start({"sh", "-c", "cat <&1 >/dev/null"}, "", "/sys", terminal.ours.get());
  stop(watched);
}

/// As many readings as an hour has at 100 ms, taken ten times as fast.
void measure_leaks() {
  const int pid = start(under_wattmark({"sleep", "3600"}, {"--interval", "10ms", "--out", "run"}));
  const auto readings = [] {
    return std::stoi(filter_through({"wc", "-l", "run/samples.csv"}, "", Seconds(60))) / 8;
  };
  sleep_for(Seconds(32));
  const Usage early = usage_of(pid);
  const int first = readings();
  while (readings() < first + 36000) sleep_for(Seconds(10));
  const Usage late = usage_of(pid);
  const double growth = (late.resident - early.resident) * 1024;
  report(strf("Growth over {} readings", readings() - first),
         strf("{:.0f} KiB; descriptors from {} to {}", growth, early.descriptors, late.descriptors),
         against("none", growth <= 0 && late.descriptors <= early.descriptors));
  stop(pid);
}

/// Pairs of trials, in alternating order, so that a drift in the machine's speed favours neither.
void measure_disturbance() {
  const Words alone{"sysbench",
                    "cpu",
                    "--cpu-max-prime=20000",
                    strf("--threads={}", sysconf(_SC_NPROCESSORS_ONLN)),
                    "--time=2",
                    "run"};
  const auto score = [](const Words& words) {
    const Descriptor log(open("sysbench.log", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    waitpid(start(words, "gpus=8", usual_sysfs, log.get()), nullptr, 0);
    return number_after(read_file("sysbench.log", 1 << 16), "events per second:");
  };
  std::vector<double> changes;
  for (int pair = 0; pair < 20; ++pair) {
    std::array<double, 2> scores{};
    for (const int side : {pair % 2, 1 - pair % 2})
      scores.at(side) = score(side == 0 ? alone : under_wattmark(alone));
    changes.push_back(100 * (scores[1] / scores[0] - 1));
  }
  const auto [low, high] = confidence_interval(changes).value();
  report("sysbench's score under wattmark",
         strf("{:+.2f}% (95%: {:+.2f} to {:+.2f})", mean(changes), low, high),
         against("1% or noise", std::abs(mean(changes)) <= 1 || (low <= 0 && high >= 0)));
}

void measure_output() {
  constexpr double kMegabytes = 1024 * kMebibyte / 1e6;
  const Words job{WORKLOAD, "output", "1024"};
  std::vector<double> ours;
  std::vector<double> scanning;
  std::vector<double> theirs;
  const auto rate_of = [&](const Words& words) {
    const double seconds = seconds_for(words);
    std::filesystem::remove_all("out");
    return kMegabytes / seconds;
  };
  for (int i = 0; i < 5; ++i) {
    theirs.push_back(rate_of({"sh", "-c", "\"$0\" output 1024 | tee out", WORKLOAD}));
    ours.push_back(rate_of(under_wattmark(job, {"--out", "out"})));
    scanning.push_back(
        rate_of(under_wattmark(job, {"--out", "out", "--metric", "loss::lower:loss=([0-9.]+)"})));
  }
  const auto figure = [&](const std::vector<double>& rates) {
    return strf("{:.0f} MB/s, {:.1f}x tee", median(rates), median(rates) / median(theirs));
  };
  report("Output passed through and saved", figure(ours), against("500 MB/s", median(ours) >= 500));
  report("  with a --metric", figure(scanning));
}

/// The rate is the job's own, by its `wall_time`, since some of the search may come after its end.
void measure_series() {
  for (const int width : {1000, 200, 80, 24}) {
    const Words job{WORKLOAD, "losses", std::to_string(width)};
    std::vector<double> ours;
    std::vector<double> theirs;
    for (int i = 0; i < 5; ++i) {
      std::filesystem::remove_all("out");
      theirs.push_back(
          width / seconds_for({"sh", "-c", "\"$0\" \"$@\" | tee copy", job[0], job[1], job[2]}));
      std::filesystem::remove("copy");
      seconds_for(under_wattmark(job, {"--out", "out", "--metric", "loss::lower:loss=([0-9.]+)"}));
      const std::string summary = read_file("out/summary.json", 1 << 20);
      if (!contains(summary, "\"count\": 1000000,")) throw Error("some matches were not counted");
      ours.push_back(width /
                     number_after(summary.substr(summary.find("\"wall_time\"")), "\"value\":"));
    }
    report(strf("A million matches in {}-byte lines", width),
           strf("{:.0f} MB/s, {:.2f}x tee", median(ours), median(ours) / median(theirs)),
           against("300 MB/s", median(ours) >= 300));
  }
  seconds_for({WATTMARK_PROGRAM, "report", "out", "--output", "report.html"});
  const double megabytes = static_cast<double>(std::filesystem::file_size("report.html")) / 1e6;
  report("  its report", strf("{:.2f} MB", megabytes), against("5 MB", megabytes < 5));
}

void measure_marks() {
  replace_file("job.py", R"(import statistics, subprocess, sys, time, wattmark
def cost(act, count, pause):
    times = []
    for _ in range(count):
        began = time.perf_counter()
        act()
        times.append(time.perf_counter() - began)
        if pause: time.sleep(pause)
    return statistics.median(times) * 1e6
def block():
    with wattmark.phase("step"): pass
open("costs", "w").write("%.0f us in a loop, %.0f after a pause; `mark` takes %.0f" % (
    cost(block, 20000, 0) / 2, cost(block, 500, 0.01) / 2,
    cost(lambda: subprocess.run([sys.argv[1], "mark", "step"]), 50, 0.01))))");
  seconds_for(under_wattmark(
      {"env", "PYTHONPATH=" SOURCE_FOLDER "/python", "python3", "-B", "job.py", WATTMARK_PROGRAM}));
  report("A mark from Python", read_file("costs", 1000));
}

/// A job that prints 200 kB/s for 13 s, with its results on bindfs, which is stopped for 10 s of
/// that.
void measure_stall() {
  replace_file("job.py", R"(import os, time
began = last = time.monotonic()
longest = 0
while last - began < 13:
    os.write(1, b'x' * 1999 + b'\n')
    time.sleep(0.01)
    longest = max(longest, time.monotonic() - last - 0.01)
    last = time.monotonic()
open('pauses', 'w').write(str(longest)))");
  std::filesystem::create_directories("real");
  std::filesystem::create_directories("disk");
  const int server = start({"bindfs", "-f", "real", "disk"});
  sleep_for(Seconds(1));
  seconds_for({"python3", "job.py"});
  const double alone = std::stod(read_file("pauses", 100));
  const int pid = start(under_wattmark({"python3", "job.py"}, {"--out", "disk/r"}));
  sleep_for(Seconds(1.5));
  kill(server, SIGSTOP);
  sleep_for(Seconds(10));
  kill(server, SIGCONT);
  waitpid(pid, nullptr, 0);
  stop(server);
  const double longest = std::stod(read_file("pauses", 100));
  report("Longest pause in a stall of 10 s",
         strf("{:.1f} ms; {:.1f} ms with no wattmark", longest * 1e3, alone * 1e3),
         against("100 ms", longest < 0.1));
}

/// The parts that have targets, again, on a machine with an ACPI meter and then with a BMC.
void measure_with_node_meter() {
  const Path meter = "metered/class/hwmon/hwmon0/device";
  std::filesystem::create_directories(meter);
  replace_file(meter / "name", "power_meter");
  replace_file(meter / "power1_average", "5000000000");
  replace_file(meter / "power1_average_interval", "50");
  usual_sysfs = "metered";
  report("With an ACPI meter", "");
  measure_slow_driver();
  measure_start();
  measure_steady_state();
  measure_memory();
  measure_disturbance();
  usual_sysfs = "/sys";

  replace_file("ipmitool",
               "#!/bin/sh\nsleep 0.1; echo 'Instantaneous power reading: 5000 Watts'\n");
  std::filesystem::permissions("ipmitool", std::filesystem::perms::owner_all);
  const std::string path = environment_variable("PATH").value_or("");
  setenv("PATH", strf("{}:{}", std::filesystem::current_path().string(), path).c_str(), 1);
  setenv("WATTMARK_NODE_METER", "ipmi", 1);
  report("With a BMC that takes 0.1 s", "");
  measure_slow_driver();
  unsetenv("WATTMARK_NODE_METER");
}

}  // namespace
}  // namespace wattmark

int main(int argc, char** argv) {
  using namespace wattmark;
  return measure_parts(argc, argv,
                       {{"driver", measure_slow_driver},
                        {"calls", measure_calls},
                        {"start", measure_start},
                        {"carbon", measure_hung_service},
                        {"steady", measure_steady_state},
                        {"memory", measure_memory},
                        {"leaks", measure_leaks},
                        {"sysbench", measure_disturbance},
                        {"output", measure_output},
                        {"series", measure_series},
                        {"marks", measure_marks},
                        {"stall", measure_stall},
                        {"node", measure_with_node_meter}});
}
