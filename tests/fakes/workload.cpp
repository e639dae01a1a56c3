// A workload for tests.
//   load FILE SECONDS   starts the stand-in GPU's load, and lasts that long
//   stamp FILE          writes the time on the boot clock into FILE, as `load` does
//   await FILE          waits until a sampler has added a reading to FILE that it began after now
//   await FILE TEXT     waits until FILE holds that text
//   signals             prints "ready", and after its first signal how many it got
//   spin SECONDS        uses that much CPU time
//   memory MIB          touches that much memory
//   output MIB          prints that much
//   losses WIDTH        prints a million lines with a loss, each padded to WIDTH bytes
//   counter FILE UNIT RATE   keeps a number in FILE rising at RATE a second, with UNIT after it

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <fstream>
#include <functional>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

namespace {

volatile sig_atomic_t signals = 0;

double read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

void wait_until(double time) {
  for (double left = 0; (left = time - read_clock(CLOCK_BOOTTIME)) > 0;)
    usleep(static_cast<useconds_t>(std::min(left, 1.0) * 1e6));
}

void write_time(const std::string& file, double time) {
  std::ofstream(file).write(reinterpret_cast<const char*>(&time), sizeof time);
}

std::string content_of(const std::string& file) {
  std::ifstream stream(file);
  return {std::istreambuf_iterator<char>(stream), {}};
}

/// Returns an exit status.
int poll_for(const std::function<bool()>& condition) {
  const double deadline = read_clock(CLOCK_BOOTTIME) + 30;
  while (!condition()) {
    if (read_clock(CLOCK_BOOTTIME) > deadline) {
      std::fputs("workload: gave up waiting\n", stderr);
      return 1;
    }
    usleep(10000);
  }
  return 0;
}

int await_text(const std::string& file, const std::string& text) {
  return poll_for([&] { return content_of(file).find(text) != std::string::npos; });
}

int await_reading(const std::string& file) {
  // The first to arrive may have been under way already.
  int readings = 0;
  size_t size = content_of(file).size();
  return poll_for([&] {
    const size_t before = std::exchange(size, content_of(file).size());
    if (size > before) ++readings;
    return readings == 2;
  });
}

int print_losses(size_t width) {
  std::string block;
  for (int i = 0; i < 1000; ++i) {
    std::string line =
        "step " + std::to_string(i) + " loss=0." + std::to_string(1000 + i * 37 % 9000);
    line.resize(std::max(width - 1, line.size()), ' ');
    block += line + '\n';
  }
  for (int i = 0; i < 1000; ++i) {
    if (write(STDOUT_FILENO, block.data(), block.size()) < 0) return 1;
  }
  return 0;
}

int keep_counting(const std::string& file, const std::string& unit, double rate) {
  const int counter = open(file.c_str(), O_WRONLY | O_CREAT, 0644);
  const double began = read_clock(CLOCK_BOOTTIME);
  // In place, since replacing a file can wait for the disk.
  while (true) {
    std::string line =
        std::to_string(static_cast<long long>(1e3 + rate * (read_clock(CLOCK_BOOTTIME) - began)));
    line = std::string(16 - line.size(), '0').append(line).append(unit) + '\n';
    if (pwrite(counter, line.data(), line.size(), 0) < 0) return 1;
    usleep(2000);
  }
}

int count_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGUSR1}) {
    std::signal(number, [](int) { signals = signals + 1; });
  }
  std::puts("ready");
  std::fflush(stdout);
  for (int naps = 0; signals == 0 && naps < 3000; ++naps) usleep(10000);
  wait_until(read_clock(CLOCK_BOOTTIME) + 0.7);
  std::printf("got %d\n", signals);
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments[0] == "signals") return count_signals();
  if (arguments[0] == "await")
    return arguments.size() == 2 ? await_reading(arguments[1])
                                 : await_text(arguments[1], arguments[2]);
  if (arguments[0] == "stamp") {
    write_time(arguments[1], read_clock(CLOCK_BOOTTIME));
    return 0;
  }
  const double amount = std::stod(arguments.back());
  if (arguments[0] == "counter") return keep_counting(arguments[1], arguments[2], amount);
  if (arguments[0] == "losses") return print_losses(static_cast<size_t>(amount));
  if (arguments[0] == "load") {
    // A moment ahead, so that no reading can see the load before the file is whole.
    const double start = read_clock(CLOCK_BOOTTIME) + 0.002;
    write_time(arguments[1], start);
    wait_until(start + amount);
  } else if (arguments[0] == "spin") {
    while (read_clock(CLOCK_PROCESS_CPUTIME_ID) < amount) {
    }
  } else if (arguments[0] == "memory") {
    const std::vector<char> memory(static_cast<size_t>(amount) << 20, static_cast<char>(argc));
    return static_cast<int>(write(STDOUT_FILENO, memory.data(), 0));
  } else {
    std::string block;
    while (block.size() < (size_t{1} << 16)) block += std::string(63, 'x') + '\n';
    for (int i = 0; i < amount * 16; ++i) {
      if (write(STDOUT_FILENO, block.data(), block.size()) < 0) return 1;
    }
  }
  return 0;
}
