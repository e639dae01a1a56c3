// Copies between cards, and where the host's buffers are put.

#include <sched.h>

#include "support/gpu_sandbox.hpp"

namespace wattmark::test {
namespace {

class CudaTransfer : public CudaSandbox {
 protected:
  CudaTransfer() {
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
      if (CPU_ISSET(cpu, &allowed)) cpus.push_back(std::to_string(cpu));
    }
  }

  void place_card(int card, int node, const std::string& nearest_cpus) const {
    const std::string folder = strf("sys/bus/pci/devices/0000:{:02x}:00.0/", card + 1);
    write(folder + "numa_node", strf("{}\n", node));
    write(folder + "local_cpulist", nearest_cpus + '\n');
  }

  void expect_pinned_on(int card, const std::string& on_cpus, const std::string& node) const {
    const std::vector<std::string> pins = calls(strf("pin card {} ", card));
    EXPECT_EQ(pins.size(), 4);
    // The node is unknown where a container forbids asking.
    EXPECT_THAT(pins, ::testing::Each(::testing::ContainsRegex(
                          strf("cpus {} node ({}|unknown)$", on_cpus, node))));
  }

  std::vector<std::string> cpus;
};

TEST_F(CudaTransfer, TenCardsCopyDirectlyDespiteTheLimitOfEightPeers) {
  use_cuda("gpus=10 log=calls");
  const Result result = gpu("transfer --time 0 --buffer 64");
  EXPECT_GT(result.value("peer_bandwidth"), 0);
  EXPECT_GE(calls("direct copy").size(), 90);
  EXPECT_THAT(calls("copy through the host"), IsEmpty());
}

TEST_F(CudaTransfer, HostMemoryIsAllocatedOnEachCardsOwnNumaNode) {
  place_card(2, 0, strf("{0}-{0},8000-8003", cpus.back()));
  place_card(1, 0, cpus.front());
  place_card(0, -1, cpus.front());
  use_cuda("gpus=3 log=calls");
  const Result result = gpu("transfer --time 0 --buffer 64");
  expect_pinned_on(2, cpus.back(), "0");
  expect_pinned_on(1, cpus.front(), "0");
  expect_pinned_on(0, join(cpus, " "), "any");
  EXPECT_EQ(result.number("/gpus/0/metrics/numa_node/value"), 0);
  EXPECT_FALSE(result.has("/gpus/2/metrics/numa_node"));
  EXPECT_THAT(read("gpu.json"), Not(HasSubstr("numa_unbound")));
}

TEST_F(CudaTransfer, AJobWithNoCpuOnTheCardsNodeIsWarned) {
  place_card(0, 0, "8000-8003");
  use_cuda("log=calls");
  const Result result = gpu("transfer --time 0 --buffer 64");
  expect_pinned_on(0, join(cpus, " "), "0");
  EXPECT_THAT(result.text("/warnings/0/message"),
              HasSubstr(kFirst + " is on NUMA node 0, and this job may use none"));
  EXPECT_FALSE(result.has("/gpus/0/metrics/numa_node"));
}

}  // namespace
}  // namespace wattmark::test
