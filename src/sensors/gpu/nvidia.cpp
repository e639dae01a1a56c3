#include <utility>

#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/library.hpp"
#include "os/log.hpp"
#include "sensors/gpu/dcgm.hpp"
#include "sensors/gpu/gpu_drivers.hpp"
#include "sensors/gpu/nvidia_gpu.hpp"
#include "sensors/gpu/nvidia_module.hpp"

namespace wattmark {
namespace {

using namespace nvml;

constexpr Log kLog("sensors");

// There is no nvmlShutdown: the driver cleans up when the sampler exits, and the call can hang.
class NvidiaDriver : public GpuDriver, CallListener {
 public:
  explicit NvidiaDriver(AfterCall after_call) : after_call_(std::move(after_call)) {
    if (!load()) return;
    std::array<char, 81> text{};
    if (api_.nvmlSystemGetDriverVersion(text.data(), text.size() - 1) == kSuccess)
      version = text.data();
    unsigned count = 0;
    if (const Code code = api_.nvmlDeviceGetCount_v2(&count); code != kSuccess) {
      failure = {"NVIDIA", strf("NVIDIA's driver could not count its GPUs (NVML error {})", code),
                 "Check nvidia-smi"};
      return;
    }
    for (unsigned index = 0; index < count; ++index) {
      Handle device = nullptr;
      const Code code = api_.nvmlDeviceGetHandleByIndex_v2(index, &device);
      if (code == kSuccess) {
        gpus.push_back(std::make_unique<NvidiaGpu>(api_, device, static_cast<int>(index)));
      } else if (code == kNoPermission) {
        add_news(Diagnostic{code::kGpuForbidden,
                            "Some GPUs here may not be opened by this job, and are not measured."});
      } else {
        add_news(Diagnostic(code::kGpuLost,
                            strf("GPU {} does not answer (NVML error {}), so it is not measured.",
                                 index, code),
                            "Check it with nvidia-smi.")
                     .about({strf("GPU {}", index)}));
      }
    }
  }

  void watch(const std::vector<Gpu*>& chosen, Seconds /*interval*/) override {
    const auto as_nvidia = [](const auto& gpu) { return &static_cast<NvidiaGpu&>(*gpu); };
    watched_ = transformed(chosen, as_nvidia);
    choose_power_scopes(watched_, transformed(gpus, as_nvidia));
  }

  void start_gauges(Seconds interval) override {
    if (std::exchange(has_prepared_, true)) {
      // What came between two runs belongs to neither.
      take_xids();
      news_.clear();
      for (NvidiaGpu* gpu : watched_) gpu->begin_run();
    } else {
      prepare();
    }
    if (without_gpm_.empty()) return;
    if (is_installed("dcgmi")) {
      const auto uuids = transformed(without_gpm_, [](const Gpu* gpu) { return gpu->facts.uuid; });
      dcgm_.reset();
      dcgm_ = std::make_unique<Dcgm>(uuids, interval, after_call_);
      explain_missing_activity("DCGM gave no values for it");
    } else {
      explain_missing_activity(
          "this card has no GPM, which began with Hopper, and DCGM's dcgmi is not installed");
    }
  }

  std::vector<Event> news(Seconds now) override {
    take_xids();
    if (dcgm_) {
      dcgm_->update([&](size_t position, const Reading& values) {
        without_gpm_[position]->activity = values;
      });
      if (!dcgm_->failure().empty()) {
        explain_missing_activity("this card has no GPM, and dcgmi failed: " + dcgm_->failure());
        dcgm_.reset();
      }
    }
    return GpuDriver::news(now);
  }

 private:
  void after_call(Handle device, Code code) override {
    for (size_t i = 0; code == kGpuIsLost && i < gpus.size(); ++i) {
      if (static_cast<NvidiaGpu&>(*gpus[i]).device() == device) gpus[i]->has_reported_loss = true;
    }
    after_call_();
  }

  void prepare() {
    if (api_.nvmlEventSetCreate(&events_) != kSuccess) events_ = nullptr;
    for (const NvidiaGpu* gpu : watched_) {
      uint64_t offered = 0;
      if (events_ != nullptr &&
          api_.nvmlDeviceGetSupportedEventTypes(gpu->device(), &offered) == kSuccess &&
          (offered & kEventXid) != 0) {
        api_.nvmlDeviceRegisterEvents(gpu->device(), kEventXid, events_);
      }
    }
    std::vector<int> indices;
    for (NvidiaGpu* gpu : watched_) {
      gpu->prepare(version);
      indices.push_back(gpu->facts.index);
      if (!gpu->has_gpm()) without_gpm_.push_back(gpu);
    }
    add_news(Unavailable{indices, names_of({Channel::hotspot}),
                         "NVIDIA's driver offers no hotspot reading"});
  }

  void take_xids() {
    EventData event{};
    for (int taken = 0; events_ != nullptr && taken < 64; ++taken) {
      if (api_.nvmlEventSetWait_v2(events_, &event, 0) != kSuccess) break;
      for (const NvidiaGpu* gpu : watched_) {
        if (gpu->device() != event.device || event.type != kEventXid) continue;
        add_news(XidSeen{gpu->facts.index, static_cast<int>(event.data)});
      }
    }
  }

  bool load() {
    const Library library("libnvidia-ml.so.1");
    if (!library) {
      kLog(LogLevel::debug, "no NVML: {}", library.failure());
      if (is_present("/dev/nvidiactl")) {
        failure = {"NVIDIA", "NVIDIA's driver is loaded but libnvidia-ml.so.1 is not found",
                   "Install it, or in a container add 'utility' to NVIDIA_DRIVER_CAPABILITIES"};
      }
      return false;
    }
#define WATTMARK_RESOLVE(name, ...)          \
  library.resolve(#name, api_.name.address); \
  api_.name.listener = this;
    WATTMARK_NVML_FUNCTIONS(WATTMARK_RESOLVE)
#undef WATTMARK_RESOLVE
    const Code code = api_.nvmlInit_v2();
    kLog(LogLevel::debug, "nvmlInit_v2 gave {}", code);
    if (code == kVersionMismatch) {
      failure = {"NVIDIA", "NVIDIA's library and kernel module are of different versions",
                 "Reboot to finish the upgrade"};
    } else if (code != kSuccess && code != kDriverNotLoaded) {
      failure = {"NVIDIA", strf("NVIDIA's driver did not start (NVML error {})", code),
                 "Check nvidia-smi"};
    }
    return code == kSuccess;
  }

  void explain_missing_activity(std::string reason) {
    const auto indices = transformed(without_gpm_, [](const Gpu* gpu) { return gpu->facts.index; });
    add_news(Unavailable{indices, names_of(kActivityChannels), std::move(reason)});
  }

  AfterCall after_call_;
  Api api_;
  bool has_prepared_ = false;
  EventSet events_ = nullptr;
  std::vector<NvidiaGpu*> watched_;
  std::vector<NvidiaGpu*> without_gpm_;
  std::unique_ptr<Dcgm> dcgm_;
};

}  // namespace

std::unique_ptr<GpuDriver> open_nvidia(AfterCall after_call) {
  return std::make_unique<NvidiaDriver>(std::move(after_call));
}

}  // namespace wattmark
