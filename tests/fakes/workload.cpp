// A workload for tests.
//   load FILE SECONDS   starts the stand-in GPU's load, and lasts that long
//   signals             prints "ready", and after its first signal how many it got
//   spin SECONDS        uses that much CPU time
//   memory MIB          touches that much memory
//   output MIB          prints that much

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <ctime>
#include <string>
#include <vector>

namespace {

volatile sig_atomic_t signals = 0;

double read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

void wait_until(double time) {
  while (read_clock(CLOCK_BOOTTIME) < time) usleep(500);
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
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words[0] == "signals") return count_signals();
  const double amount = std::stod(words.back());
  if (words[0] == "load") {
    // A moment ahead, so that no reading can see the load before the file is whole.
    const double start = read_clock(CLOCK_BOOTTIME) + 0.002;
    FILE* file = std::fopen(words[1].c_str(), "w");
    std::fwrite(&start, sizeof start, 1, file);
    std::fclose(file);
    wait_until(start + amount);
  } else if (words[0] == "spin") {
    while (read_clock(CLOCK_PROCESS_CPUTIME_ID) < amount) {
    }
  } else if (words[0] == "memory") {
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
