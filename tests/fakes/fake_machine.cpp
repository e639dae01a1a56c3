#include "fakes/fake_machine.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <map>

namespace fake {
namespace {

double boot_clock() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

std::map<std::string, std::string> settings() {
  const char* variable = std::getenv("FAKE_NVML");
  const std::string text = std::string(variable != nullptr ? variable : "") + ' ';
  std::map<std::string, std::string> found;
  for (size_t at = 0; at < text.size(); at = text.find(' ', at) + 1) {
    const std::string word = text.substr(at, text.find(' ', at) - at);
    if (!word.empty()) found[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
  }
  return found;
}

}  // namespace

Machine::Machine() : loaded_(boot_clock()), origin_(loaded_) {
  std::map<std::string, std::string> given = settings();
  const auto take = [&]<class T>(const char* key, T& value) {
    const auto entry = given.extract(key);
    if (entry.empty()) return;
    if constexpr (std::is_same_v<T, std::string>) {
      value = entry.mapped();
    } else {
      value = static_cast<T>(std::strtod(entry.mapped().c_str(), nullptr));
    }
  };
  std::string name = "h100";
  std::string xid_list;
  take("model", name);
  take("driver", driver);
  take("gpus", gpus);
  take("watts", load.idle);
  load.busy = load.idle;
  take("busy", load.busy);
  take("on", load.on);
  take("off", load.off);
  take("length", load.length);
  take("clock", clock_);
  take("counter", counter);
  take("power", power);
  take("start", at_start);
  take("hang_at", hang_at);
  take("hang_for", hang_for);
  take("crash_at", crash_at);
  take("lose_at", lose_at);
  take("lose", lose);
  take("heat_at", heat_at);
  take("cap_at", cap_at);
  take("ecc_at", ecc_at);
  take("mig", mig);
  take("forbid", forbid);
  take("set_clock", set_clock);
  take("wide_pcie", wide_pcie);
  take("xids", xid_list);
  take("pids", pids);
  take("width", width);
  take("limit", limit);
  take("repairs", repairs);
  // A misspelt key would leave a test testing nothing.
  if (!given.empty()) std::abort();

  counter_error = static_cast<int>(std::strtol(counter.c_str(), nullptr, 10));
  for (char* rest = xid_list.data(); *rest != '\0'; rest += *rest == ',' ? 1 : 0) {
    xids.push_back(static_cast<unsigned>(std::strtoul(rest, &rest, 10)));
  }
  model = name == "v100"   ? Model{"Tesla V100-SXM2-32GB", 7, 0, 5120, 1530, 300, false}
          : name == "a100" ? Model{"NVIDIA A100-SXM4-40GB", 8, 0, 6912, 1410, 400, false}
                           : Model{"NVIDIA H100 80GB HBM3", 9, 0, 16896, 1980, 700, true};
  if (!clock_.empty()) origin_ = 1e12;
}

double Machine::now() {
  if (FILE* file = clock_.empty() ? nullptr : std::fopen(clock_.c_str(), "r")) {
    if (std::fread(&origin_, sizeof origin_, 1, file) == 1) clock_.clear();
    std::fclose(file);
  }
  return boot_clock() - origin_;
}

double Machine::joules() {
  constexpr double kBefore = 5e6;
  if (counter == "still") return kBefore;
  const double elapsed = now();
  // It steps every 100 ms of the boot clock, whatever the load's phase.
  const double stepped = std::floor(boot_clock() * 10) / 10;
  // Like a real one, it reads the same in every process.
  const double energy = load.idle * stepped + load.extra_energy(stepped - origin_);
  if (counter == "reset" && elapsed > 1.5) return energy - load.idle * (loaded_ - 1);
  return kBefore + energy * (counter == "half" ? 0.5 : 1);
}

void Machine::misbehave() {
  if (is_past(crash_at)) raise(SIGSEGV);
  while (is_past(hang_at) && now() < hang_at + hang_for) usleep(10000);
}

Machine& machine() {
  static Machine instance;
  return instance;
}

}  // namespace fake
