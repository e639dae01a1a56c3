// The steps of set-up that need NVIDIA's repository or another distribution, and so cannot be run.

#include "model/metric.hpp"
#include "support/sandbox.hpp"

namespace wattmark::test {
namespace {

using ::testing::AllOf;

constexpr const char* kV100 = "0x1db5";
constexpr const char* kH100 = "0x2330";

class RootSetup : public Sandbox {
 protected:
  void add_device(const std::string& number, const std::string& kind = "0x030200") {
    for (const auto& [name, value] :
         Named<std::string>{{"vendor", "0x10de"}, {"device", number}, {"class", kind}})
      write(strf("sys/bus/pci/devices/{}/{}", number, name), value + '\n');
  }
  /// A command of deploy/, as on a bare machine of that distribution.
  std::string on(const std::string& id, const std::string& version, const std::string& command) {
    write("os-release", strf("ID=\"{}\"\nVERSION_ID=\"{}\"\n", id, version));
    write("status", "");
    write("wattmark/bin/wattmark", "");
    sh("tar -czf package.tgz wattmark");
    environment["DPKG_ADMINDIR"] = path("");
    environment["deploy"] = source_folder() + "/deploy";
    return strf("unshare --mount sh -c 'mount --bind os-release /etc/os-release; \"$@\"' - {}",
                command);
  }
  std::string dry_run(const std::string& id, const std::string& version,
                      const std::string& words = "") {
    return on(id, version, "\"$deploy/setup.sh\" --dry-run --package package.tgz " + words);
  }
};

TEST_F(RootSetup, AV100GetsR580AndCuda12WhateverElseIsThere) {
  add_device(kH100);
  add_device(kV100);
  EXPECT_THAT(sh(dry_run("ubuntu", "24.04")).output,
              AllOf(HasSubstr("/repos/ubuntu2404/"), HasSubstr(" nvidia-driver-pinning-580\n"),
                    HasSubstr(" cuda-drivers\n"),
                    HasSubstr(" cuda-nvrtc-12-9 libcublas-12-9 nvidia-container-toolkit\n"),
                    HasSubstr("needs a reboot"), Not(HasSubstr("systemctl reboot")),
                    ::testing::EndsWith("wattmark doctor\n")));
  EXPECT_THAT(sh(dry_run("rocky", "8.10")).output, HasSubstr("nvidia-driver:580-dkms"));
  expect_refusal(dry_run("debian", "12", "--driver 620"), 2, "Its last branch is R580");
}

TEST_F(RootSetup, AnHgxBoardGetsTheBranchThatDoctorAdvisesAndAFabricManager) {
  add_device(kH100);
  add_device("0x22a3", "0x068000");
  const std::string newest =
      sh(strf("grep -m1 long_term '{}/data/nvidia-drivers.yaml' | tr -d ' ' | head -c3",
              source_folder()))
          .output;
  EXPECT_THAT(sh(dry_run("rocky", "9.6", "--reboot")).output,
              AllOf(HasSubstr(strf("dnf module enable -y -q nvidia-driver:{}-open", newest)),
                    HasSubstr(" nvidia-open nvidia-fabricmanager\n"), HasSubstr("epel-release"),
                    ::testing::EndsWith("+ systemctl reboot\n")));
  EXPECT_THAT(sh(dry_run("debian", "12", "--driver 595 --engine docker")).output,
              AllOf(HasSubstr("pinning-595"), HasSubstr(" docker.io")));
  EXPECT_THAT(sh(dry_run("debian", "12", "--driver none")).output, Not(HasSubstr("nvidia")));
  expect_refusal(dry_run("debian", "12", "--package os-release"), 2, "is not a whole tarball");
  expect_refusal(dry_run("arch", "1"), 2, "is not Debian");
  expect_refusal(dry_run("debian", "12", "--driver '$(touch x)'"), 2, "not '$(touch x)'");
}

TEST_F(RootSetup, ThePlaybookMakesTheSamePlanAndPassesItsSettingsAsText) {
  add_device(kV100);
  environment["LC_ALL"] = "C.UTF-8";
  const std::string playbook =
      on("rocky", "9.6",
         "ansible-playbook \"$deploy/site.yml\" -i localhost, -c local --check "
         "--tags plan -e ansible_become=false -e wattmark_package=$PWD/package.tgz "
         "-e ansible_remote_tmp=$PWD/remote ");
  EXPECT_THAT(sh(playbook).output,
              AllOf(HasSubstr(R"("branch": "nvidia-driver:580-dkms")"), HasSubstr("failed=0")));
  EXPECT_THAT(sh(playbook + R"x(-e '{"wattmark_driver": "$(echo 580)"}')x").output,
              HasSubstr("not '$(echo 580)'"));
}

}  // namespace
}  // namespace wattmark::test
