// ACPI's meter, Grace's rails and IPMI's DCMI, as trees and text written from their documents.
// acpi_meter.sh has the real ACPI driver.

#include "sensors/node/dcmi.hpp"
#include "support/records.hpp"
#include "support/sandbox.hpp"

namespace wattmark::test {
namespace {

using ::testing::ContainsRegex;

class NodeMeter : public Sandbox {
 protected:
  /// `folder` is such as "hwmon1/device".
  void add_meter(const std::string& folder, double watts, const std::string& label = "",
                 int window_ms = 50) {
    const std::string at = "sys/class/hwmon/" + folder + '/';
    write(at + "name", "power_meter\n");
    write(at + "power1_average", strf("{:.0f}\n", watts * 1e6));
    write(at + "power1_average_interval", strf("{}\n", window_ms));
    write(at + "power1_accuracy", "95.0%\n");
    write(at + "power1_is_battery", "0\n");
    write(at + "power1_oem_info", label + '\n');
  }

  void add_grace_socket(int socket, bool has_module = true) {
    const auto add = [&](int number, const char* rail, double watts) {
      add_meter(strf("hwmon{}/device", socket * 4 + number), watts,
                strf("{} Power Socket {}", rail, socket));
    };
    if (has_module) add(0, "Module", 600);
    add(1, "Grace", 110);
    add(2, "CPU", 80);
    add(3, "SysIO", 5);
  }

  void install(const std::string& program, const std::string& script) {
    write("bin/" + program, "#!/bin/sh\n" + script + '\n');
    sh(strf("chmod +x bin/{}; for each in cat sleep; do ln -sf $(command -v $each) bin; done",
            program));
    ipmi = strf("PATH=$PWD/bin '{}' run --out r --node-meter ipmi ", wattmark::test::program());
  }

  static void expect_no_figure(const Result& result, const std::string& why) {
    for (const std::string name : {"node_energy", "node_power_mean", "node_energy_rest"}) {
      EXPECT_FALSE(result.has("/metrics/" + name));
      EXPECT_THAT(result.text("/absent/" + name), HasSubstr(why));
    }
    EXPECT_THAT(result.message("node_meter_unusable"), HasSubstr(why));
  }

  std::string ipmi;
};

using NvmlNodeMeter = NodeMeter;

constexpr const char* kIpmitool = R"(
    Instantaneous power reading:                   412 Watts
    Minimum during sampling period:                 90 Watts
    Maximum during sampling period:                980 Watts
    Average power reading over sample period:      233 Watts
    IPMI timestamp:                           Sat Jan  2 10:00:00 2027
    Sampling period:                          01468800 Seconds.
    Power reading state is:                   activated

)";

constexpr const char* kFreeIpmi = R"(Current Power                        : 388 Watts
Minimum Power over sampling duration : 90 watts
Maximum Power over sampling duration : 980 watts
Average Power over sampling duration : 233 watts
Time Stamp                           : 01/02/2027 - 10:00:00
Statistics reporting time period     : 1468800000 milliseconds
Power Measurement                    : Active
)";

TEST_F(NodeMeter, AcpiIsFoundInBothOfTheKernelsLayouts) {
  for (const char* folder : {"hwmon3/device", "hwmon3"}) {
    sh("rm -rf r sys/class");
    add_meter(folder, 640);
    const Result result = run("-- sleep 0.3");
    EXPECT_NEAR(result.value("node_energy"), 640 * result.value("wall_time"), 1e-2) << folder;
    EXPECT_FALSE(result.is_partial("node_energy"));
    EXPECT_EQ(result.source("node_energy"), "integrated");
    EXPECT_EQ(result.value("energy"), result.value("cpu_energy"));
    EXPECT_THAT(result.codes(), IsEmpty());
  }
}

TEST_F(NodeMeter, OtherChipsAndBatteriesAreNotTheNode) {
  add_meter("hwmon0", 200);
  write("sys/class/hwmon/hwmon0/name", "amdgpu\n");
  add_meter("hwmon1/device", 20);
  write("sys/class/hwmon/hwmon1/device/power1_is_battery", "1\n");
  add_meter("hwmon2/device", 90, "Total Power in uW socket 0");
  EXPECT_FALSE(run("-- sleep 0.3").has("/absent/node_energy"));
  EXPECT_FALSE(exists("r/node-events.jsonl"));
}

TEST_F(NodeMeter, AcpisErrorValueIsNoPower) {
  add_meter("hwmon0/device", 4294967.295);
  expect_no_figure(run("-- sleep 0.3"), "answers with an error");
}

TEST_F(NodeMeter, TwoMetersThatDoNotSayWhatTheyCoverAreNotAddedUp) {
  add_meter("hwmon0/device", 708);
  add_meter("hwmon1/device", 99);
  expect_no_figure(run("-- sleep 0.3"), "there are 2 ACPI power meters");
}

TEST_F(NodeMeter, OneThatAveragesOverLongerThanTheRunGivesNoFigureAndNoCarbon) {
  add_meter("hwmon0/device", 640, "", 300000);
  const Result result = run("--charge node --price 1EUR -- sleep 0.3");
  expect_no_figure(result, "averages over 300 s");
  EXPECT_FALSE(result.has("/metrics/carbon") || result.has("/metrics/energy_cost"));
  EXPECT_THAT(result.codes(), Contains("not_charged"));
  EXPECT_TRUE(json("wattmark carbon fill r --charge energy").has("/metrics/carbon"));
}

TEST_F(NodeMeter, IsReadEverySecondWhateverTheIntervalAndSaysIfItFailsOnTheWay) {
  add_meter("hwmon0/device", 640);
  const Result result =
      run("--interval 60s -- sh -c 'workload await r/node-samples.csv; "
          "echo 0 >sys/class/hwmon/hwmon0/device/power1_average; sleep 0.2'");
  EXPECT_EQ(result.text("/status"), "ok");
  EXPECT_LT(result.value("wall_time"), 29);
  EXPECT_TRUE(result.is_partial("node_energy"));
  EXPECT_THAT(result.message("sensor_gap"), HasSubstr("or with 0 W"));
}

TEST_F(NodeMeter, NoneReadsNoneAndANameThatIsUnknownIsRefused) {
  add_meter("hwmon0/device", 640);
  EXPECT_FALSE(run("--node-meter none -- sleep 0.3").has("/metrics/node_energy"));
  expect_refusal("wattmark run --node-meter redfish -- true", 125, "not auto, acpi, cray");
  sh("rm -r r");
  expect_no_figure(run("--node-meter cray -- true"), "no /sys/cray");
}

TEST_F(NodeMeter, CarbonAndCostAreChargedOnItOnlyWhenAskedAndOnceForRunsThatOverlap) {
  add_meter("hwmon0/device", 720);
  const Result plain = run("--carbon fixed:500 -- sleep 0.3");
  EXPECT_NEAR(plain.value("carbon"), plain.value("energy") / 7200, 1e-12);
  const Result filled = json("wattmark carbon fill r --charge node --price 2EUR");
  EXPECT_NEAR(filled.value("carbon"), filled.value("wall_time") / 10, 1e-6);
  EXPECT_NEAR(filled.value("energy_cost"), filled.value("wall_time") * 720 / 1.8e6, 1e-8);
  EXPECT_NEAR(filled.number("/earlier_carbon/0/carbon"), plain.value("carbon"), 1e-12);
  EXPECT_EQ(filled.value("energy"), plain.value("energy"));

  const std::string measure = "wattmark run --carbon fixed:500 --charge node --out s/";
  sh(measure + "outer -- " + measure + "inner -- sleep 0.5");
  const double seconds = show("s/outer").value("wall_time");
  const Result both = json("wattmark list s --by name");
  EXPECT_NEAR(both.value("node_energy"), 720 * seconds, 0.1);
  EXPECT_NEAR(both.value("carbon"), seconds / 10, 1e-4);
  EXPECT_NEAR(
      both.number("/groups/0/metrics/carbon/value") + both.number("/groups/1/metrics/carbon/value"),
      both.value("carbon"), 1e-12);
  EXPECT_THAT(sh("wattmark statement s | tr '\\n' ' '").output,
              ::testing::AllOf(HasSubstr("500 g CO2e/kWh"), HasSubstr("machines' own meters")));
}

TEST_F(NvmlNodeMeter, TheChartOfEnergySaysWhoseItIsAndDrawsNoMeterThatWasRejected) {
  const std::string report =
      " --carbon fixed:500 --charge node -- sleep 1 && "
      "wattmark report r --output r.html && cat r.html";
  use_gpus("gpus=2 watts=200");
  add_meter("hwmon0/device", 1000);
  EXPECT_THAT(sh("wattmark run --out r" + report).output, HasSubstr("s energy so far"));
  add_meter("hwmon0/device", 100);
  EXPECT_THAT(sh("rm -r r; wattmark run --out r" + report).output,
              ::testing::AllOf(HasSubstr("Energy so far"), Not(HasSubstr("s energy so far"))));
}

TEST_F(NvmlNodeMeter, IsShownWithItsPartsAndWhatIsLeftOver) {
  use_gpus("gpus=2 watts=200");
  add_meter("hwmon0/device", 1000);
  const Result result = run("-- sleep 1");
  EXPECT_NEAR(result.value("node_energy_rest") + result.value("energy"),
              result.value("node_energy"), 1e-6);
  EXPECT_NEAR(result.value("node_energy_rest"), 600 * result.value("wall_time"),
              gpu_uncertainty(result) + result.value("cpu_energy") + 1);
  EXPECT_THAT(sh("wattmark show r").output,
              ContainsRegex("Node .*by its ACPI meter; 1.00 kW.*Parts .*Rest .*% of it"));
}

TEST_F(NvmlNodeMeter, OneThatReadsLessThanTheGpusGivesNoFigure) {
  use_gpus("gpus=4 watts=300");
  add_meter("hwmon0/device", 500);
  const Result result = run("-- sleep 1");
  expect_no_figure(result, "it read 500 W, which is less than");
  EXPECT_TRUE(result.has("/metrics/gpu_energy"));
}

TEST_F(NvmlNodeMeter, OneThatHangsCostsNoOtherReading) {
  use_gpus("gpus=2 watts=200");
  use_rapl(100);
  install("ipmitool", "exec sleep 1000");
  sh(ipmi + "--repeat 2 --interval 200ms -- sleep 1");
  const Result result = show();
  EXPECT_FALSE(result.has("/metrics/node_energy"));
  EXPECT_THAT(result.message("sensor_hung"), HasSubstr("node meter"));
  EXPECT_NEAR(result.value("gpu_energy"), 400 * result.value("wall_time"), gpu_uncertainty(result));
  EXPECT_EQ(result.source("gpu_energy"), "counter");
  EXPECT_EQ(result.source("cpu_energy"), "counter");
  EXPECT_FALSE(result.is_partial("energy"));
  wait_until([] { return living() == std::vector<std::string>{"workload"}; });
}

TEST_F(NodeMeter, OnGraceTheCpuIsMeasuredAndRailsOfDifferentKindsAreNeverAdded) {
  add_grace_socket(0);
  add_grace_socket(1);
  const Result result = run("-- sleep 0.3");
  const double seconds = result.value("wall_time");
  EXPECT_NEAR(result.value("cpu_energy"), 220 * seconds, 1e-2);
  EXPECT_EQ(result.source("cpu_energy"), "integrated");
  EXPECT_EQ(result.value("energy"), result.value("cpu_energy"));
  EXPECT_EQ(result.number("/metrics/energy/estimated_share"), 0);
  EXPECT_NEAR(result.value("node_energy"), 1200 * seconds, 1e-2);
  EXPECT_THAT(result.text("/metrics/node_energy/covers"), HasSubstr("without fans"));
  EXPECT_TRUE(result.has("/metrics/cpu_energy_own"));
  EXPECT_THAT(result.codes("notes"), Not(Contains("cpu_estimated")));
  EXPECT_THAT(result.codes(), Not(Contains("sensor_gap")));
}

TEST_F(NodeMeter, OnGraceAMeterOfTheWholeNodeIsPreferredAndOverlappingRunsCountTheCpuOnce) {
  add_grace_socket(0);
  add_meter("hwmon9/device", 900);
  sh("wattmark run --out s/outer -- wattmark run --out s/inner -- sleep 0.5");
  const Result outer = show("s/outer");
  EXPECT_NEAR(outer.value("node_power_mean"), 900, 1e-6);
  EXPECT_NEAR(show("s").value("energy"), 110 * outer.value("wall_time"), 0.1);
}

TEST_F(NvmlNodeMeter, AGpuSensorThatCoversTheGraceCpuIsNotAddedToItsRail) {
  use_gpus("gpus=1 watts=400 power=module");
  add_grace_socket(0);
  const Result result = run("-- sleep 1");
  ASSERT_EQ(result.text("/gpus/0/power_scope"), "module");
  EXPECT_EQ(result.value("energy"), result.value("gpu_energy"));
  EXPECT_EQ(result.value("energy_own"), result.value("gpu_energy"));
  EXPECT_NEAR(result.value("cpu_energy"), 110 * result.value("wall_time"), 1e-2);
}

TEST(Dcmi, TakesThePresentPowerAndNeitherTheMeanNorTheState) {
  EXPECT_EQ(dcmi_power_in(kIpmitool), Watts(412));
  EXPECT_EQ(dcmi_power_in(kFreeIpmi), Watts(388));
  EXPECT_EQ(dcmi_power_in("Current Power : 388 watts\r\n"), Watts(388));
  const auto deactivated = [](const char* watts) {
    return dcmi_power_in(
        strf("    Instantaneous power reading:   {} Watts\n"
             "    Power reading state is:        deactivated\n",
             watts));
  };
  EXPECT_EQ(deactivated("360"), Watts(360));
  for (const char* none : {"0", "65535", "", "-3", "nan", "1 2"})
    EXPECT_FALSE(deactivated(none)) << none;
  EXPECT_FALSE(dcmi_power_in("DCMI request failed because: Invalid command (c1)\n"));
}

TEST_F(NodeMeter, IpmiIsReadOnlyWhenAskedForThroughEitherProgram) {
  install("ipmi-dcmi", strf("[ \"$*\" = --get-system-power-statistics ] && echo '{}'", kFreeIpmi));
  sh(ipmi + "-- sleep 1.1");
  EXPECT_NEAR(show().value("node_power_mean"), 388, 1e-6);
  install("ipmitool",
          strf("echo >>calls; [ \"$*\" = 'dcmi power reading' ] && echo '{}'", kIpmitool));
  sh("rm -r r; PATH=$PWD/bin:$PATH wattmark run -- sleep 0.3");
  EXPECT_FALSE(exists("calls"));
  sh(ipmi + "-- sleep 1.1");
  EXPECT_NEAR(show().value("node_energy"), 412 * show().value("wall_time"), 1e-2);
}

TEST_F(NodeMeter, ASlowBmcStillCoversTheWholeTrialAndTheJobDoesNotWaitForIt) {
  // Its first answer comes only once the job has begun.
  install("ipmitool",
          strf("until [ -e began ]; do sleep 0.01; done; sleep 0.3; echo '{}'", kIpmitool));
  sh(ipmi + "-- /bin/sh -c ': >began; sleep 1.1'");
  const Result result = show();
  EXPECT_NEAR(result.value("node_energy"), 412 * result.value("wall_time"), 1e-2);
  EXPECT_FALSE(result.is_partial("node_energy"));
}

TEST_F(NodeMeter, IpmiThatCannotBeReadSaysWhy) {
  install("other", "");
  EXPECT_EQ(sh(ipmi + "-- sleep 0.3").status, 0);
  expect_no_figure(show(), "neither ipmitool nor");
  install("ipmitool", "echo 'Could not open device at /dev/ipmi0' >&2; exit 1");
  sh("rm -r r; " + ipmi + "-- sleep 0.3");
  expect_no_figure(show(), "Could not open device at /dev/ipmi0). It usually needs root");
}

}  // namespace
}  // namespace wattmark::test
