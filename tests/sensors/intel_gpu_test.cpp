#include "support/sandbox.hpp"

namespace wattmark::test {
namespace {

class Intel : public Sandbox {
 protected:
  Intel() { add_device("card0", "0x8086", "0000:00:02.0"); }

  void add_device(const std::string& card, const std::string& vendor, const std::string& address) {
    write(strf("sys/class/drm/{}/device/vendor", card), vendor + '\n');
    write(strf("sys/class/drm/{}/device/uevent", card), strf("PCI_SLOT_NAME={}\n", address));
  }
};

TEST_F(Intel, ABuiltInGpuIsPartOfTheCpu) {
  EXPECT_EQ(run("-- true").text("/absent/gpu_energy"), "no GPU was found");
}

TEST_F(Intel, AnArcCardIsNamedAsPresentAndNotMeasured) {
  add_device("card1", "0x8086", "0000:03:00.0");
  const std::string named = "The Intel GPU at 0000:03:00.0 is not measured";
  const Result alone = run("-- true");
  EXPECT_THAT(alone.text("/absent/gpu_energy"), HasSubstr(named));
  EXPECT_THAT(alone.message("gpu_unmeasured"), HasSubstr(named));
  EXPECT_TRUE(alone.is_partial("energy"));
  EXPECT_FALSE(run("--gpus none -- true").is_partial("energy"));
  const std::string findings = sh("wattmark doctor").output;
  EXPECT_THAT(findings, HasSubstr("advice: " + named));
  EXPECT_THAT(findings, Not(HasSubstr("problem: " + named)));

  add_device("card2", "0x1002", "0000:04:00.0");
  const Result beside = run("--gpus all -- true");
  EXPECT_THAT(beside.codes("notes"), Contains("gpu_unsupported"));
  EXPECT_THAT(beside.codes(), Not(Contains("gpu_unmeasured")));
}

}  // namespace
}  // namespace wattmark::test
