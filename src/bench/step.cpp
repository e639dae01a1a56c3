#include "bench/step.hpp"

#include "model/strf.hpp"

namespace wattmark {
namespace {

class NvidiaGpusStep : public Step {
 public:
  std::vector<std::string> parameters() const override { return {"gpu_count"}; }
  bool needs_gpu(const Values&) const override { return true; }

  std::string plan(const std::string&, const Machine& machine, Values& values) override {
    const int visible = machine.nvidia_gpus();
    if (values.number("gpu_count") == 0) values.set("gpu_count", std::to_string(visible));
    // With one GPU, nothing crosses a bus and the tool prints 0.
    const double needed = std::max(values.number("gpu_count"), 2.0);
    if (needed <= visible && values.number("gpu_count") > 1) return "";
    return strf("it needs {} NVIDIA GPUs and has {}", needed,
                std::min<double>(visible, values.number("gpu_count")));
  }
};

}  // namespace

std::vector<std::string> step_names() {
  return {"scratch-file", "hpl-input",   "link-speed", "nvidia-gpus", "gpu-devices",
          "rdma-ports",   "memory-size", "mpi",        "llm-server"};
}

std::unique_ptr<Step> make_step(const std::string& name) {
  if (name == "scratch-file") return make_scratch_file_step();
  if (name == "hpl-input") return make_hpl_input_step();
  if (name == "link-speed") return make_link_speed_step();
  if (name == "gpu-devices") return make_gpu_devices_step();
  if (name == "rdma-ports") return make_rdma_ports_step();
  if (name == "memory-size") return make_memory_size_step();
  if (name == "mpi") return make_mpi_step();
  if (name == "llm-server") return make_llm_server_step();
  if (name == "nvidia-gpus") return std::make_unique<NvidiaGpusStep>();
  return std::make_unique<Step>();
}

}  // namespace wattmark
