#include "support/sandbox.hpp"

namespace wattmark::test {
namespace {

class Amd : public Sandbox {
 protected:
  Amd() { environment.erase("CUDA_VISIBLE_DEVICES"); }

  void add_card(const std::string& card, const std::string& address,
                const std::map<std::string, std::string>& files) {
    const std::string device = "sys/class/drm/" + card + "/device/";
    write(device + "vendor", "0x1002\n");
    write(device + "uevent", "DRIVER=amdgpu\nPCI_ID=1002:740F\nPCI_SLOT_NAME=" + address + "\n");
    for (const auto& [name, content] : files) write(device + name, content);
  }
};

TEST_F(Amd, CardsAreNumberedByAddressAndSensorsFoundByLabel) {
  add_card("card0", "0000:c1:00.0",
           {{"hwmon/hwmon9/power1_input", std::string("90000000\n\0\0\0", 12)}});
  add_card("card7", "0000:03:00.0",
           {{"hwmon/hwmon2/power1_average", "200000000\n"},
            {"hwmon/hwmon2/temp1_label", "junction\n"},
            {"hwmon/hwmon2/temp1_input", "71000\n"},
            {"pp_dpm_sclk", "0: 500Mhz\n1: 31Mhz *\n2: 1700Mhz\n"}});
  add_card("card7-DP-1", "0000:03:00.0", {});
  write("sys/class/drm/card1/device/vendor", "0x8086\n");
  const Result result = run("-- sleep 1");
  ASSERT_EQ(result.size("/gpus"), 2U);
  EXPECT_EQ(result.text("/gpus/0/pci_address"), "0000:03:00.0");
  EXPECT_EQ(result.number("/gpus/0/max_clock"), 1.7e9);
  EXPECT_EQ(result.value("gpu_clock_mean"), 31e6);
  EXPECT_EQ(result.value("gpu_hotspot_max"), 71);
  EXPECT_TRUE(result.has("/absent/gpu_temperature_max"));
  EXPECT_NEAR(result.value("gpu_energy"), 290 * result.value("wall_time"), 0.1);
  EXPECT_EQ(result.source("gpu_energy"), "integrated");
}

TEST_F(Amd, PowerIsPolledRapidlyWhateverTheInterval) {
  add_card("card0", "0000:03:00.0", {{"hwmon/hwmon0/power1_input", "0\n"}});
  const Result result = run(
      R"(--interval 1m -- sh -c 'set_to() { echo $1 >new; mv new sys/class/drm/card0/device/hwmon/hwmon0/power1_input; }
      sleep 0.5; set_to 300000000; sleep 1; set_to 0; sleep 0.5')");
  EXPECT_NEAR(result.value("gpu_energy"), 300, 60);
  EXPECT_EQ(result.value("gpu_power_max"), 300);
}

TEST_F(Amd, AnApuInsideAMeasuredPackageIsCountedOnce) {
  add_card("card0", "0000:64:00.0",
           {{"hwmon/hwmon0/power1_input", "20000000\n"}, {"hwmon/hwmon0/freq1_input", "8\n"}});
  write("sys/class/powercap/intel-rapl:0/name", "package-0\n");
  write("sys/class/powercap/intel-rapl:0/energy_uj", "0\n");
  const Result result = run(
      "-- sh -c 'sleep 0.1; echo 11000000 >sys/class/powercap/intel-rapl:0/energy_uj; sleep 0.4'");
  EXPECT_EQ(result.value("energy"), result.value("cpu_energy"));
  EXPECT_NEAR(result.value("energy"), 11, 1);
}

struct RecordedCard {
  const char* tree;
  double watts, limit, celsius, hotspot, hertz, busy, memory;
};

TEST_F(Amd, RecordedTreesReadCorrectly) {
  if (shared_data().empty()) GTEST_SKIP() << "no shared data";
  for (const RecordedCard& card :
       {RecordedCard{"rx580", 41.045, 155, 44, 0, 798080000, 11, 536870912},
        {"rx6900xt", 36, 289, 56, 59, 500e6, 3, 668274688},
        {"rx7900xtx", 68, 290, 53, 61, 31e6, 3, 0},
        {"phoenix", 3.103, 0, 25, 0, 800e6, 0, 1272893440}}) {
    SCOPED_TRACE(card.tree);
    sh(strf("mkdir -p sys/class; ln -sfn '{}' sys/class/drm",
            (shared_data() / "gpu/amdgpu-sysfs" / card.tree).string()));
    const Result result = run("-- sleep 0.5");
    const auto value_or_zero = [&](const std::string& name) {
      return result.has("/gpus/0/absent/" + name)
                 ? 0
                 : result.number("/gpus/0/metrics/" + name + "/value");
    };
    EXPECT_NEAR(result.value("gpu_energy"), card.watts * result.value("wall_time"), 0.01);
    EXPECT_DOUBLE_EQ(value_or_zero("gpu_power_limit"), card.limit);
    EXPECT_EQ(value_or_zero("gpu_temperature_max"), card.celsius);
    EXPECT_EQ(value_or_zero("gpu_hotspot_max"), card.hotspot);
    EXPECT_EQ(value_or_zero("gpu_clock_mean"), card.hertz);
    EXPECT_EQ(result.value("gpu_utilization_mean"), card.busy);
    EXPECT_EQ(value_or_zero("gpu_memory_used_max"), card.memory);
    EXPECT_EQ(result.text("/gpus/0/power_scope"), card.limit == 0 ? "apu" : "gpu");
  }
}

}  // namespace
}  // namespace wattmark::test
