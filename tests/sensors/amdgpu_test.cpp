#include "sensors/gpu/gpu_drivers.hpp"
#include "support/records.hpp"
#include "support/sandbox.hpp"

namespace wattmark::test {
namespace {

class Amd : public Sandbox {
 protected:
  Amd() { environment.erase("CUDA_VISIBLE_DEVICES"); }

  void add_card(const std::string& card, const std::string& address,
                const std::map<std::string, std::string>& files, const std::string& id = "740F") {
    const std::string device = "sys/class/drm/" + card + "/device/";
    write(device + "vendor", "0x1002\n");
    write(device + "uevent",
          strf("DRIVER=amdgpu\nPCI_ID=1002:{}\nPCI_SLOT_NAME={}\n", id, address));
    for (const auto& [name, content] : files) write(device + name, content);
  }

  void add_node(int number, const std::string& properties) {
    write(strf("sys/class/kfd/kfd/topology/nodes/{}/properties", number), properties);
  }

  /// The PCI buses of the cards that are measured with this variable set.
  std::vector<std::string> measured_with(const std::string& variable, const std::string& value) {
    environment[variable] = value;
    const Result result = run("-- true");
    environment.erase(variable);
    std::vector<std::string> buses;
    for (size_t i = 0; i < result.size("/gpus"); ++i)
      buses.push_back(result.text(strf("/gpus/{}/pci_address", i)).substr(5, 2));
    return buses;
  }

  /// ROCm's order is c1, 83, 03.
  void add_cards_out_of_order() {
    for (const char* bus : {"03", "83", "c1"}) {
      add_card(strf("card{}", std::stoi(bus, nullptr, 16)), strf("0000:{}:00.0", bus),
               {{"hwmon/hwmon0/power1_input", "90000000\n"}});
    }
    add_node(0, "cpu_cores_count 64\nsimd_count 0\nlocation_id 0\ndomain 0\n");
    add_node(2, "simd_count 416\nlocation_id 49408\ndomain 0\n");
    // As for a card outside the job's cgroup, whose properties cannot be read.
    write("sys/class/kfd/kfd/topology/nodes/3/gpu_id", "");
    add_node(9, "simd_count 416\nlocation_id 33536\ndomain 0\nunique_id 18364758544493064720\n");
    add_node(10, "simd_count 416\nlocation_id 768\ndomain 0\n");
  }

  void add_die(int bus, const std::string& microwatts) {
    const bool is_primary = microwatts.size() > 1;
    add_card(strf("card{}", bus), strf("0000:{:02x}:00.0", bus),
             {{"hwmon/hwmon0/power1_average", microwatts},
              {"hwmon/hwmon0/power1_cap", is_primary ? "560000000" : "0"},
              {"hwmon/hwmon0/freq1_input", "800000000"},
              {"hwmon/hwmon0/freq2_input", "1600000000"}},
             "740C");
  }

  std::unique_ptr<GpuDriver> watch_all() {
    std::unique_ptr<GpuDriver> driver = open_amdgpu(path("sys"), 0);
    std::vector<Gpu*> all;
    for (const auto& gpu : driver->gpus) all.push_back(gpu.get());
    driver->watch(all, Seconds(1));
    return driver;
  }

  void add_mi300(const std::string& id, int celsius) {
    add_card("card0", "0000:03:00.0",
             {{"gpu_busy_percent", "0"},
              {"hwmon/hwmon0/power1_input", "140000000"},
              {"hwmon/hwmon0/power1_cap", "550000000"},
              {"hwmon/hwmon0/freq1_input", "95000000"},
              {"hwmon/hwmon0/freq2_input", "900000000"},
              {"hwmon/hwmon0/temp2_label", "junction"},
              {"hwmon/hwmon0/temp2_input", strf("{}000", celsius)},
              {"hwmon/hwmon0/temp2_crit", "100000"}},
             id);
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
  // The pulse is meant to fall between two rows, which are a second apart.
  write("job", R"(set_to() {
                    echo $1 >new
                    workload stamp before-$1
                    mv new sys/class/drm/card0/device/hwmon/hwmon0/power1_input
                    workload stamp after-$1
                  }
                  sleep 0.1; set_to 300000000; sleep 0.7; set_to 0; workload await r/samples.csv)");
  const Result result = run("--interval 1m -- sh job");
  EXPECT_EQ(result.value("gpu_power_max"), 300);

  // Each edge of the pulse is seen within one period, and whatever time was lost to missed polls.
  const RawJournal journal(path("r"));
  const double error = 2 * kPollPeriod + journal.time_unpolled();
  const auto at = [&](const char* file) { return journal.stamp(path(file)); };
  EXPECT_GT(result.value("gpu_energy"), 300 * (at("before-0") - at("after-300000000") - error));
  EXPECT_LT(result.value("gpu_energy"), 300 * (at("after-0") - at("before-300000000") + error));
}

TEST_F(Amd, AnApuInsideAMeasuredPackageIsCountedOnce) {
  add_card("card0", "0000:64:00.0",
           {{"hwmon/hwmon0/power1_input", "20000000\n"}, {"hwmon/hwmon0/freq1_input", "8\n"}});
  write("sys/class/powercap/intel-rapl:0/name", "package-0\n");
  write("sys/class/powercap/intel-rapl:0/energy_uj", "0\n");
  const Result result =
      run("--interval 100ms -- sh -c 'workload await r/cpu-samples.csv; "
          "echo 11000000 >sys/class/powercap/intel-rapl:0/energy_uj; workload await "
          "r/cpu-samples.csv'");
  EXPECT_EQ(result.value("energy"), result.value("cpu_energy"));
  EXPECT_NEAR(result.value("energy"), 11, 1e-6);
}

TEST_F(Amd, VisibilityVariablesCountCardsInKfdsOrder) {
  add_cards_out_of_order();
  EXPECT_THAT(measured_with("HIP_VISIBLE_DEVICES", "0"), ElementsAre("c1"));
  EXPECT_THAT(measured_with("ROCR_VISIBLE_DEVICES", "2"), ElementsAre("03"));
  EXPECT_THAT(measured_with("CUDA_VISIBLE_DEVICES", "0,1"), ElementsAre("83", "c1"));
  EXPECT_THAT(measured_with("ROCR_VISIBLE_DEVICES", "GPU-fedcba9876543210"), ElementsAre("83"));
  EXPECT_THAT(show().codes(), Not(Contains("gpu_not_found")));
}

TEST_F(Amd, AnIndexThatNamesNoCardGetsAWarning) {
  add_cards_out_of_order();
  EXPECT_THAT(measured_with("HIP_VISIBLE_DEVICES", "0,3,1"), ElementsAre("c1"));
  EXPECT_THAT(show().message("gpu_not_found"), HasSubstr("'3' in HIP_VISIBLE_DEVICES"));
  EXPECT_THAT(measured_with("HIP_VISIBLE_DEVICES", "-1"), IsEmpty());
  EXPECT_THAT(show().codes(), Not(Contains("gpu_not_found")));
}

TEST_F(Amd, EachPartitionHasAnIndexAndItsCardIsShared) {
  add_card("card0", "0000:03:00.0", {});
  add_card("card8", "0000:04:00.0", {});
  int node = 0;
  for (const int location : {0x300, 0x301, 0x400, 0x401})
    add_node(node++, strf("simd_count 608\nlocation_id {}\ndomain 0\n", location));
  EXPECT_THAT(measured_with("HIP_VISIBLE_DEVICES", "1"), ElementsAre("03"));
  EXPECT_TRUE(show().has("/gpus/0/shared"));
  EXPECT_THAT(measured_with("HIP_VISIBLE_DEVICES", "2,3"), ElementsAre("04"));
  EXPECT_FALSE(show().has("/gpus/0/shared"));
}

TEST_F(Amd, BothDiesOfAnMi250ReadItsOneSensor) {
  // The second die gives 0 or an error, and on some boards it has the lower address.
  for (const auto& [bus, microwatts] :
       {std::pair(1, "237000000"), {2, "0"}, {3, ""}, {4, "90000000"}})
    add_die(bus, microwatts);
  const std::unique_ptr<GpuDriver> driver = watch_all();
  const auto& gpus = driver->gpus;
  ASSERT_EQ(gpus.size(), 4U);
  for (size_t i = 0; i < gpus.size(); ++i) {
    const Watts whole(i < 2 ? 237 : 90);
    Reading reading;
    gpus[i]->read(reading);
    EXPECT_EQ(gpus[i]->power(), whole) << i;
    EXPECT_EQ(reading.power(), whole) << i;
    EXPECT_EQ(gpus[i]->facts.power_limit, Watts(560));
    EXPECT_EQ(gpus[i]->facts.sensor, gpus[i < 2 ? 0 : 3]->facts.uuid);
    EXPECT_EQ(gpus[i]->facts.sensor_gpus, 2);
  }
}

TEST_F(Amd, AnMi250IsCountedOnceAndAJobOnOneDieIsToldThatItIsShared) {
  add_die(1, "237000000");
  add_die(2, "0");
  const Result both = run("-- sleep 1");
  EXPECT_NEAR(both.value("gpu_power_mean"), 237, 0.01);
  EXPECT_FALSE(both.is_partial("energy"));
  EXPECT_THAT(both.codes(), Not(Contains("gpu_shared")));
  const Result second = run("--gpus 1 -- sleep 1");
  EXPECT_NEAR(second.value("gpu_power_mean"), 237, 0.01);
  EXPECT_THAT(second.codes(), Contains("gpu_shared"));
}

TEST_F(Amd, ASecondDieWithoutItsFirstHasNoEnergyRatherThanZero) {
  for (const auto& [bus, microwatts] : {std::pair(2, "0"), {3, "90000000"}, {4, "0"}})
    add_die(bus, microwatts);
  EXPECT_EQ(watch_all()->gpus.at(2)->power(), Watts(90));
  EXPECT_THAT(run("--gpus 0 -- sleep 0.5").text("/absent/gpu_energy"), HasSubstr("its other die"));
}

TEST_F(Amd, AnMi300AIsAnApuAndAnMi300XIsNot) {
  add_mi300("74A0", 45);
  EXPECT_EQ(watch_all()->gpus.at(0)->facts.power_scope, PowerScope::apu);
  add_mi300("74A1", 45);
  EXPECT_EQ(watch_all()->gpus.at(0)->facts.power_scope, PowerScope::gpu);
}

TEST_F(Amd, AnMi300sHeatIsJudgedAtItsJunction) {
  add_mi300("74A1", 45);
  EXPECT_THAT(sh("wattmark doctor").output, HasSubstr("is idle and sound"));
  add_mi300("74A1", 85);
  EXPECT_THAT(sh("wattmark doctor").output, HasSubstr("problem: GPU 0 is at 85 C (its hotspot)"));
  EXPECT_THAT(run("-- sleep 0.5").codes(), Not(Contains("gpu_throttled")));
  add_mi300("74A1", 100);
  EXPECT_THAT(run("-- sleep 0.5").message("gpu_throttled"), HasSubstr("hot enough to slow down"));
}

TEST_F(Amd, ABenchmarksToolSeesOnlyTheMeasuredCard) {
  add_cards_out_of_order();
  write("env.yaml", "name: env\ncommand: [printenv, ROCR_VISIBLE_DEVICES, HIP_VISIBLE_DEVICES]\n");
  environment["HIP_VISIBLE_DEVICES"] = "1";
  EXPECT_EQ(sh("wattmark bench ./env.yaml --gpus 0 --repeat 1 --out r").status, 0);
  EXPECT_EQ(read("r/env/stdout.log"), "2\n0\n");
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
