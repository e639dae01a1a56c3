#include "device/cuda_errors.hpp"

namespace wattmark::gpu::cuda {
namespace {

/// From the descriptions in cuda.h.
const char* remedy_for(Code code) {
  switch (code) {
    case kOutOfMemory: return "Is another job using the card? nvidia-smi lists them";
    case kNotInitialized:
      return "Check that /dev/nvidia-uvm exists and that you may open /dev/nvidia*, and look for "
             "NVRM errors in dmesg";
    case kStubLibrary:
      return "This libcuda is the toolkit's stub. Take its stubs folder out of LD_LIBRARY_PATH";
    case kDriverTooOld:
    case kNeedsNewerDriver:
    case kUnsupportedPtx:
      return "The driver is older than the CUDA libraries. Upgrade it, or install libraries of the "
             "CUDA version that nvidia-smi shows";
    case kDeviceUnavailable:
      return "Another process holds the card, or its compute mode forbids work. See nvidia-smi -q "
             "-d COMPUTE,PIDS";
    case kNoDevice:
      return "Check CUDA_VISIBLE_DEVICES, that a container or job was given the card, and that a "
             "card in MIG mode has an instance";
    case kInvalidDevice:
      return "Check that CUDA_VISIBLE_DEVICES names each card once, and that nvidia-smi lists them "
             "all";
    case kNotLicensed: return "This virtual GPU has no licence. See nvidia-smi -q";
    case kInvalidImage:
    case kNoBinaryForGpu:
      return "The driver cannot load what this NVRTC makes. Install NVRTC of the CUDA version that "
             "nvidia-smi shows";
    case kEccUncorrectable:
      return "The card's memory has failed. Reset it with nvidia-smi -r, and replace it if this "
             "happens again";
    case kNvlinkUncorrectable:
      return "An NVLink has failed. See nvidia-smi nvlink -e, and reset the cards";
    case kOperatingSystem:
      return "A system call was refused. Check a container's or sandbox's rules, and ulimit -l and "
             "-v";
    case kLaunchTimeout:
      return "The display's watchdog stopped a kernel. Use a card with no display, or a smaller "
             "size";
    case kTooManyPeers:
      return "A card can have eight peers. Stop the other jobs that copy between these cards";
    case kSystemNotReady:
      return "NVSwitch machines need Fabric Manager, of the driver's version: sudo systemctl start "
             "nvidia-fabricmanager";
    case kDriverMismatch:
      return "libcuda is not of the kernel module's version. Reboot if the driver was upgraded, or "
             "take an old cuda-compat folder off the loader's path";
    case kCompatNotSupported:
      return "This card cannot use CUDA's forward compatibility. Take cuda-compat off the loader's "
             "path, or upgrade the driver";
    case kMpsConnectionFailed:
    case kMpsCallFailed:
    case kMpsNotReady:
    case kMpsTooManyClients:
    case kMpsTooManyConnections:
      return "The MPS server did not take this process. Restart or stop nvidia-cuda-mps-control";
    case kUnknownError:
      return "Look for Xid errors in dmesg. If there are none, as after a suspend, reload the "
             "nvidia_uvm module or reboot";
    default: return "Look for Xid errors in dmesg, and run wattmark doctor";
  }
}

}  // namespace

Obstacle explain_error(Code code, const char* description, std::string_view doing) {
  return {strf("{} failed: {} (CUDA error {})", doing,
               description != nullptr ? description : "unknown error", code),
          remedy_for(code), code != kStubLibrary && code != kDriverTooOld, true};
}

}  // namespace wattmark::gpu::cuda
