// `doctor` on bad cards, and on healthy ones that look odd.

#include "support/capture.hpp"
#include "support/gpu_sandbox.hpp"

namespace wattmark::test {
namespace {

class CudaCheckUp : public GpuSandbox {
 protected:
  /// The problems, each as "check: message remedy", apart from "load", since other tests
  /// keep the machine busy.
  std::vector<std::string> problems(const std::string& nvml, const std::string& cuda = "",
                                    const std::string& options = "") {
    use_gpus("length=0 " + nvml);
    use_cuda(cuda);
    return problems_as_it_is(options);
  }

  std::vector<std::string> problems_as_it_is(const std::string& options = "") {
    const Finished finished = sh("wattmark doctor --json " + options);
    const Result result(finished.output);
    std::map<std::string, std::vector<std::string>> by_level;
    for (size_t i = 0; i < result.size("/findings"); ++i) {
      const auto part = [&](const char* name) {
        const std::string pointer = strf("/findings/{}/{}", i, name);
        return result.has(pointer) ? result.text(pointer) : "";
      };
      by_level[part("level")].push_back(
          strf("{}: {} {}", part("check"), part("message"), part("remedy")));
    }
    std::vector<std::string>& found = by_level["problem"];
    EXPECT_EQ(finished.status, found.empty() ? 0 : 1);
    std::erase_if(found, [](const std::string& each) { return each.starts_with("load:"); });
    advice = join(by_level["advice"], "\n");
    fine = join(by_level["fine"], "\n");
    return found;
  }

  std::string advice;
  std::string fine;
};

using ::testing::AllOf;
using ::testing::StartsWith;

TEST_F(CudaCheckUp, ACardThatCudaLacksIsAProblem) {
  EXPECT_THAT(problems("gpus=2", "gpus=1"),
              ElementsAre(AllOf(StartsWith("cuda:"), HasSubstr("GPU 1 at 00000000:02:00.0"),
                                Not(HasSubstr("GPU 0")))));
  EXPECT_THAT(fine, Not(HasSubstr("sound")));
  EXPECT_THAT(problems("gpus=2", "gpus=1", "--gpus 0"), IsEmpty());
}

TEST_F(CudaCheckUp, AnErrorOfCudaIsAProblemWithItsOwnRemedy) {
  EXPECT_THAT(problems("", "init=802"),
              ElementsAre(AllOf(HasSubstr("CUDA error 802"), HasSubstr("Fabric Manager"),
                                Not(HasSubstr("NVRTC")))));
}

TEST_F(CudaCheckUp, MissingCudaLibrariesAreAdvice) {
  use_gpus("length=0");
  use_cuda("", {});
  EXPECT_THAT(problems_as_it_is(), IsEmpty());
  EXPECT_THAT(advice, HasSubstr("libnvrtc"));
  use_cuda("", {"libnvrtc.so.12"});
  EXPECT_THAT(problems_as_it_is(), IsEmpty());
  EXPECT_THAT(advice, HasSubstr("Install cuBLASLt"));
  write("lib/libcuda.so.1", "");
  EXPECT_THAT(problems_as_it_is(), IsEmpty());
  EXPECT_THAT(advice, HasSubstr("libcuda.so.1"));
}

TEST_F(CudaCheckUp, ALostCardIsAProblemWhetherOrNotItCouldBeOpened) {
  for (const char* when : {"lose_at=0", "lose_at=0 spare=Handle", "lose_at=0.6"}) {
    EXPECT_THAT(problems(strf("gpus=2 lose=1 {}", when), "gpus=2"),
                ElementsAre(StartsWith("gpu_lost: GPU 1 ")))
        << when;
    EXPECT_THAT(fine, AllOf(HasSubstr("GPU 0"), Not(HasSubstr("GPU 1"))));
  }
  EXPECT_THAT(problems("lose_at=0"), ElementsAre(StartsWith("gpu_lost: GPU 0 ")));
}

TEST_F(CudaCheckUp, OldEccErrorsAndARecoveryActionAreProblemsAndRunWarnsOfThem) {
  EXPECT_THAT(
      problems("gpus=2 1.uncorrected=40", "gpus=2"),
      ElementsAre(AllOf(HasSubstr("GPU 1 has had 40 memory errors"), HasSubstr("-i 1 -r"))));
  const Result result = run("-- sleep 1");
  EXPECT_THAT(result.message("gpu_fault"), HasSubstr("GPU 1 has had 40 memory errors"));
  EXPECT_EQ(result.value("gpu_ecc_uncorrected"), 0);
  EXPECT_THAT(problems("recovery=2"), ElementsAre(HasSubstr("asks for a reboot. Reboot")));
  EXPECT_THAT(run("-- sleep 1").message("gpu_fault"), HasSubstr("asks for a reboot"));
}

TEST_F(CudaCheckUp, AHardwareSlowdownIsAProblemAndRunWarnsOfIt) {
  EXPECT_THAT(problems("events=0x8"), ElementsAre(StartsWith("gpu_slowdown:")));
  EXPECT_THAT(run("-- sleep 1").message("gpu_throttled"), HasSubstr("a hardware slowdown"));
  EXPECT_THAT(problems("events=0x88"), ElementsAre(StartsWith("gpu_braked:")));
}

TEST_F(CudaCheckUp, ACardWithNoUtilisationIsNeverCalledIdle) {
  EXPECT_THAT(problems("mig=0 watts=450"), ElementsAre(AllOf(StartsWith("gpu_busy: GPU 0 draws "),
                                                             HasSubstr("its use is unknown"))));
  EXPECT_THAT(problems("gpus=2 mig=1 watts=70", "gpus=2"), IsEmpty());
  EXPECT_THAT(advice, HasSubstr("GPU 1 may be busy: its use is unknown"));
  EXPECT_THAT(fine, Not(HasSubstr("GPU 1")));
}

TEST_F(CudaCheckUp, ANarrowLinkIsAProblemOnlyAgainstASpecification) {
  EXPECT_THAT(problems("width=8"), IsEmpty());
  EXPECT_THAT(advice, HasSubstr("x8 at rest, and could have x16"));
  write("node.yaml", "pcie_width: 16\n");
  EXPECT_THAT(problems("width=8", "", "--expect node.yaml"),
              ElementsAre(StartsWith("expect_pcie_width:")));
}

TEST_F(CudaCheckUp, RisingThrottleTimesOnAColdIdleCardAreIgnored) {
  EXPECT_THAT(problems("cap_at=0 thermal_at=0 celsius=28 memory_celsius=27"), IsEmpty());
  const Result result = run("-- sleep 1.2");
  EXPECT_EQ(result.value("gpu_throttled_time"), 0);
  EXPECT_THAT(result.codes(), Not(Contains("gpu_throttled")));
  EXPECT_THAT(result.codes("notes"), Not(Contains("gpu_power_capped")));
}

TEST_F(CudaCheckUp, AJobsXidIsAdviceAndOneThatAsksForAResetIsAProblem) {
  EXPECT_THAT(problems("xids=13"), IsEmpty());
  EXPECT_THAT(advice, HasSubstr("Xid 13"));
  EXPECT_THAT(problems("xids=154"), ElementsAre(HasSubstr("a reset or a reboot")));
}

TEST_F(CudaCheckUp, DeprecatedApplicationClocksAreUnknown) {
  EXPECT_THAT(problems("deprecated_clocks=1 set_clock=1200"), IsEmpty());
  EXPECT_THAT(fine, HasSubstr("its application clocks are unknown"));
  EXPECT_THAT(problems("deprecated_clocks=1 events=0x2"), IsEmpty());
  EXPECT_THAT(advice, AllOf(HasSubstr("-rgc"), Not(HasSubstr("-rac"))));
  EXPECT_THAT(problems("events=0x2"), ElementsAre(HasSubstr("-rac")));
}

TEST_F(CudaCheckUp, AdvisesPersistenceModeWhereItIsOff) {
  EXPECT_THAT(problems("gpus=3 persistence=0 1.persistence=1", "gpus=3"), IsEmpty());
  EXPECT_THAT(advice, HasSubstr("Persistence mode is off on GPUs 0, 2,"));
  problems("");
  EXPECT_THAT(advice, Not(HasSubstr("Persistence")));
}

struct HealthyNode {
  const char* file;
  size_t gpus;
  const char* model;
  const char* mentions;
};

// Names each test after its file.
std::ostream& operator<<(std::ostream& stream, const HealthyNode& node) {
  return stream << node.file;
}

class CudaCapture : public CudaCheckUp, public ::testing::WithParamInterface<HealthyNode> {};

TEST_P(CudaCapture, HasNoProblemUntilOneOfItsCardsGoesBad) {
  if (shared_data().empty()) GTEST_SKIP() << "no shared data";
  const HealthyNode& node = GetParam();
  const Capture capture =
      read_capture(shared_data() / "gpu/healthy-nodes" / strf("{}.xml", node.file));
  ASSERT_EQ(capture.gpus, node.gpus);
  const std::string cuda = strf("gpus={}", node.gpus);
  EXPECT_THAT(problems(capture.settings, cuda), IsEmpty());
  EXPECT_THAT(advice + fine, HasSubstr(node.mentions));
  EXPECT_EQ(run("-- true").text("/gpus/0/name"), node.model);

  const size_t last = node.gpus - 1;
  const std::string card = strf("GPU {} ", last);
  EXPECT_THAT(
      problems(strf("{0} {1}.uncorrected=40 {1}.events=0x8", capture.settings, last), cuda),
      ElementsAre(StartsWith("gpu_slowdown: " + card), StartsWith("memory_errors: " + card)));
}

INSTANTIATE_TEST_SUITE_P(
    CudaHealthy, CudaCapture,
    ::testing::Values(HealthyNode{"a100", 1, "NVIDIA A100-SXM4-40GB", "out of support"},
                      HealthyNode{"b200", 8, "NVIDIA B200", "Persistence mode is off"},
                      HealthyNode{"gb200", 4, "NVIDIA GB200", "GPU 3 (NVIDIA GB200) is idle"},
                      HealthyNode{"h100", 8, "NVIDIA H100 80GB HBM3", "CUDA finds 8 GPUs"},
                      HealthyNode{"l40s", 1, "NVIDIA L40S", "x8 at rest"},
                      HealthyNode{"t4", 1, "Tesla T4", "x8 at rest"}));

}  // namespace
}  // namespace wattmark::test
