#include "fakes/fake_machine.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <map>
#include <set>
#include <string_view>
#include <thread>

namespace fake {
namespace {

double boot_clock() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

class Settings {
 public:
  Settings() {
    const char* variable = std::getenv("FAKE_NVML");
    const std::string text = std::string(variable != nullptr ? variable : "") + ' ';
    for (size_t at = 0; at < text.size(); at = text.find(' ', at) + 1) {
      const std::string word = text.substr(at, text.find(' ', at) - at);
      if (!word.empty()) given_[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
    }
  }

  void take(const std::string& key, std::string& value) {
    const auto entry = given_.find(key);
    if (entry == given_.end()) return;
    taken_.insert(key);
    value = entry->second;
  }
  template <class Number>
  void take(const std::string& key, Number& value) {
    std::string text;
    take(key, text);
    if (!text.empty()) value = static_cast<Number>(std::strtod(text.c_str(), nullptr));
  }

  bool are_all_taken() const { return taken_.size() == given_.size(); }

 private:
  std::map<std::string, std::string> given_;
  std::set<std::string> taken_;
};

Model model_named(const std::string& name) {
  if (name == "v100") return {"Tesla V100-SXM2-32GB", 7, 0, 5120, 1530, 300, false, 0};
  if (name == "a100") return {"NVIDIA A100-SXM4-40GB", 8, 0, 6912, 1410, 400, false, 0};
  return {"NVIDIA H100 80GB HBM3", 9, 0, 16896, 1980, 700, true, 1};
}

Card make_card(Settings& settings, unsigned index) {
  const auto take = [&](const std::string& key, auto& value) {
    settings.take(key, value);
    settings.take(std::to_string(index) + '.' + key, value);
  };
  Card card;
  std::string model = "h100";
  take("model", model);
  card.model = model_named(model);
  take("lag", card.model.lag);
  take("instant_lag", card.instant_lag);

  Load& load = card.sensor.load;
  take("watts", load.idle);
  load.busy = load.idle;
  take("busy", load.busy);
  take("between", load.between);
  take("on", load.on);
  take("off", load.off);
  take("length", load.length);
  take("step", card.sensor.step);
  card.sensor.phase = 0.037 * index;
  take("loss_ms", card.sensor.loss);
  card.sensor.loss /= 1000;
  take("counter", card.counter);
  card.counter_error = static_cast<int>(std::strtol(card.counter.c_str(), nullptr, 10));
  take("power", card.power);
  take("wild_at", card.wild_at);

  take("heat_at", card.heat_at);
  take("cap_at", card.cap_at);
  take("ecc_at", card.ecc_at);
  take("set_clock", card.set_clock);
  take("wide_pcie", card.wide_pcie);
  take("width", card.width);
  take("limit", card.limit);
  // As a stand-in nvidia-smi has set it.
  std::string limit_file;
  take("limit_file", limit_file);
  if (FILE* file = limit_file.empty() ? nullptr : std::fopen(limit_file.c_str(), "r")) {
    std::array<char, 16> digits{};
    if (std::fgets(digits.data(), digits.size(), file) != nullptr)
      card.limit = std::stoi(digits.data());
    std::fclose(file);
  }
  take("repairs", card.repairs);
  take("uncorrected", card.uncorrected);
  take("recovery", card.recovery);
  take("events", card.events);
  take("thermal_at", card.thermal_at);
  take("celsius", card.celsius);
  take("memory_celsius", card.memory_celsius);
  take("margin", card.margin);
  take("use", card.use);
  take("max_width", card.max_width);
  take("default_clock", card.default_clock);
  take("max_generation", card.max_generation);
  take("nvlinks", card.nvlinks);
  take("nvlinks_down", card.nvlinks_down);
  take("nvlink_drop_at", card.nvlink_drop_at);
  take("nvlink_errors_at", card.nvlink_errors_at);
  take("nvlink_recovery_at", card.nvlink_recovery_at);
  take("fabric", card.fabric);
  take("persistence", card.persistence);
  take("deprecated_clocks", card.deprecated_clocks);

  // A model that is not built in. In its name, underscores stand for spaces.
  take("name", card.model.name);
  std::replace(card.model.name.begin(), card.model.name.end(), '_', ' ');
  take("major", card.model.major);
  take("minor", card.model.minor);
  take("cores", card.model.cores);
  take("max_clock", card.model.clock_mhz);
  take("default_limit", card.model.limit_watts);
  card.model.has_gpm = card.model.major >= 9;
  return card;
}

}  // namespace

Machine::Machine() : loaded_(boot_clock()), origin_(loaded_) {
  Settings settings;
  unsigned gpus = 1;
  std::string xid_list;
  std::string log;
  std::string recording;
  settings.take("driver", driver);
  settings.take("gpus", gpus);
  settings.take("clock", clock_file_);
  settings.take("serial", serial);
  settings.take("call_ms", call_ms);
  settings.take("tensor", tensor);
  settings.take("memory_gib", memory_gib);
  settings.take("counter_ms", counter_ms);
  settings.take("module_gpus", module_gpus);
  settings.take("module_rest", module_rest);
  settings.take("start", at_start);
  settings.take("hang_at", hang_at);
  settings.take("hang_for", hang_for);
  settings.take("crash_at", crash_at);
  settings.take("lose_at", lose_at);
  settings.take("lose", lose);
  settings.take("spare", spare);
  settings.take("mig", mig);
  settings.take("forbid", forbid);
  settings.take("xids", xid_list);
  settings.take("pids", pids);
  settings.take("log", log);
  settings.take("replay", recording);
  for (unsigned index = 0; index < gpus; ++index) cards.push_back(make_card(settings, index));
  // A misspelt key would leave a test testing nothing.
  if (!settings.are_all_taken()) std::abort();

  for (char* rest = xid_list.data(); *rest != '\0'; rest += *rest == ',' ? 1 : 0) {
    xids.push_back(static_cast<unsigned>(std::strtoul(rest, &rest, 10)));
  }
  if (!log.empty()) log_ = open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (!recording.empty()) replay.emplace(recording);
  awaits_load_ = !clock_file_.empty();
  if (awaits_load_) origin_ = 1e12;
}

double Machine::now() {
  if (FILE* file = awaits_load_ ? std::fopen(clock_file_.c_str(), "r") : nullptr) {
    if (std::fread(&origin_, sizeof origin_, 1, file) == 1) awaits_load_ = false;
    std::fclose(file);
  }
  return boot_clock() - origin_;
}

void Machine::enter(const char* function, int card) {
  if (log_ >= 0) dprintf(log_, "%.6f %s %d\n", boot_clock(), function, card);
  const bool is_counter = std::string_view(function) == "nvmlDeviceGetTotalEnergyConsumption";
  double seconds = (is_counter ? counter_ms : call_ms) / 1000;
  if (replay) {
    const Recording::Call* recorded = replay->at(function, now());
    seconds = recorded != nullptr ? recorded->duration : 0;
  }
  if (seconds > 0) usleep(static_cast<useconds_t>(seconds * 1e6));
}

void Machine::misbehave() {
  if (is_past(crash_at)) {
    // Without the file, time stands still for the process that replaces this one.
    unlink(clock_file_.c_str());
    raise(SIGSEGV);
  }
  if (is_past(hang_at)) {
    hang_at = -1;
    std::this_thread::sleep_for(std::chrono::duration<double>(hang_for));
  }
}

// Sensors run on the boot clock, so that a counter reads the same in every process.
double Machine::sensor_time(Card& card) {
  const double elapsed = now();
  card.sensor.load_begins = origin_;
  return awaits_load_ ? boot_clock() : origin_ + elapsed;
}

double Machine::joules(Card& card) {
  constexpr double kBefore = 5e6;
  if (card.counter == "still") return kBefore;
  const double time = sensor_time(card);
  const double energy = card.sensor.counter(time);
  if (card.counter == "reset" && now() > 1.5) return energy - card.sensor.load.idle * (loaded_ - 1);
  if (card.counter == "module")
    return kBefore + energy * module_gpus + module_rest * card.sensor.last_step(time);
  return kBefore + energy * (card.counter == "half" ? 0.5 : 1);
}

double Machine::watts(Card& card, double window) {
  return card.sensor.watts(sensor_time(card), window);
}

double Machine::module_watts(Card& card, double window) {
  return watts(card, window) * module_gpus + module_rest;
}

void Machine::disturb(Card& card) {
  if (card.sensor.loss > 0) card.sensor.disturb(sensor_time(card));
}

Machine& machine() {
  static Machine instance;
  return instance;
}

}  // namespace fake
