// Chooses the ports that the `rdma` benchmark tests, and whether it can send from a GPU's memory.
#include "bench/perftest.hpp"
#include "diagnose/fabric_health.hpp"
#include "model/strf.hpp"
#include "os/filter.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

class RdmaPortsStep : public Step {
 public:
  std::vector<std::string> parameters() const override {
    return {"server", "port", "ports", "memory", "size", "queue_pairs", "gid_index", "time"};
  }

  std::string plan(const std::string& tool, const Machine& machine, Values& values) override {
    if (values["gid_index"] != "auto" && !parse_count(values["gid_index"]))
      return "gid_index must be auto or a number";
    if (std::string why_not = choose_ports(machine.sysfs, values); !why_not.empty()) return why_not;
    if (values["memory"] != "host") why_host_memory_ = choose_gpu_memory(tool, machine);
    if (values["memory"] == "gpu" && !why_host_memory_.empty()) return why_host_memory_;
    values.set("memory", values["memory"] != "host" && why_host_memory_.empty() ? "gpu" : "host");
    if (machine.nvidia_gpus() == 0) why_host_memory_.clear();
    is_loopback_ = values["server"] == kNoServer;

    arguments_ = values;
    append(arguments_.all, gpu_arguments_);
    first_command_ = perftest_command(chosen_[0], arguments_, machine.sysfs);
    return "";
  }

  void adjust(Command& command) const override {
    for (const auto& [name, value] : arguments_.all)
      command.arguments.push_back(strf("{}={}", name, value));
  }

  void adjust_server(Command& command) const override { adjust(command); }

  std::string dry_run_note() const override {
    return strf("which runs for each port a command like: {}", join(first_command_, " "));
  }

  void after_trial(const Path&, ToolResult& result) override {
    if (is_loopback_) {
      result.warn(
          code::kRdmaLoopback,
          "Each port sent to itself, which tests its adapter, and not its cable or the switch.",
          "For those, use cluster, or --set server=HOST.");
    }
    if (!why_host_memory_.empty()) {
      result.warn(code::kRdmaHostMemory,
                  strf("The host's memory was used, and not a GPU's, since {}.", why_host_memory_));
    }
  }

 private:
  /// Returns why there are none.
  std::string choose_ports(const Path& sysfs, Values& values) {
    const std::vector<RdmaPort> all = find_rdma_ports(sysfs);
    if (all.empty()) return "this machine has no InfiniBand or RoCE port";
    if (values["ports"] == "all") {
      const std::vector<FabricPort> states = transformed(all, &RdmaPort::read);
      for (size_t i = 0; i < all.size(); ++i) {
        // One that has dropped must fail the test, and not be left out of it.
        if (states[i].is_up() || !why_it_should_be_up(states[i], states).empty())
          chosen_.push_back(all[i]);
      }
      if (chosen_.empty()) return "no InfiniBand or RoCE port is up";
    } else {
      for (const std::string_view name : split(values["ports"], ',')) {
        const size_t before = chosen_.size();
        std::ranges::copy_if(all, std::back_inserter(chosen_), [&](const RdmaPort& port) {
          return port.name() == name || port.device == name;
        });
        if (chosen_.size() == before)
          return strf("there is no port '{}'. This machine has {}", name,
                      join(transformed(all, &RdmaPort::name), ", "));
      }
    }
    values.set("ports", join(transformed(chosen_, &RdmaPort::name), ","));
    return "";
  }

  /// Returns why it cannot be used.
  std::string choose_gpu_memory(const std::string& tool, const Machine& machine) {
    std::vector<std::string> cards;
    for (const GpuFacts& gpu : machine.gpus) {
      if (gpu.vendor == "NVIDIA" && gpu.slices.empty() && !gpu.pci_address.empty())
        cards.push_back(plain_pci_address(gpu.pci_address));
    }
    if (cards.empty()) return "no whole NVIDIA GPU is visible";
    const std::string help = run_program({.arguments = {tool, "--help"}}, Seconds(10)).output;
    if (!contains(help, "--use_cuda_bus_id"))
      return "this ib_write_bw was built without CUDA. Build github.com/linux-rdma/perftest with "
             "it";
    const bool has_peer_memory = is_present(machine.sysfs / "module/nvidia_peermem") ||
                                 is_present(machine.sysfs / "module/nv_peer_mem");
    // Only NVIDIA's open kernel modules export dma-bufs.
    const bool has_dmabuf =
        contains(help, "--use_cuda_dmabuf") &&
        contains(read_attribute("/proc/driver/nvidia/version").value_or(""), "Open Kernel");
    if (!has_peer_memory && !has_dmabuf)
      return "the adapters cannot reach it. Run sudo modprobe nvidia-peermem";
    gpu_arguments_ = {{"cards", join(cards, ",")},
                      {"gpu_access", has_peer_memory ? "peermem" : "dmabuf"}};
    return "";
  }

  std::vector<RdmaPort> chosen_;
  Values arguments_;
  Named<std::string> gpu_arguments_;
  std::vector<std::string> first_command_;
  std::string why_host_memory_;
  bool is_loopback_ = false;
};

}  // namespace

std::unique_ptr<Step> make_rdma_ports_step() {
  return std::make_unique<RdmaPortsStep>();
}

}  // namespace wattmark
