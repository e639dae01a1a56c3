#include "device/discovery.hpp"

#include "device/backends.hpp"
#include "model/hardware.hpp"
#include "os/environment.hpp"
#include "text/words.hpp"

namespace wattmark::gpu {
namespace {

/// Of "GPU-" and "MIG-".
constexpr size_t kPrefixLength = 4;

/// As in CUDA_VISIBLE_DEVICES, the start of a UUID is enough.
bool is_named(const DeviceFacts& facts, const std::string& entry) {
  const std::string name = lower_case(entry);
  const auto starts = [](const std::string& uuid, const std::string& wanted) {
    return wanted.size() > kPrefixLength && lower_case(uuid).starts_with(wanted);
  };
  // Older drivers name a slice MIG-GPU-<its card's UUID>/<instance>/<instance>.
  if (name.starts_with("mig-gpu-"))
    return starts(facts.uuid, name.substr(kPrefixLength, name.find('/') - kPrefixLength));
  // OpenCL gives one UUID, and does not say whether it is a card's or a slice's.
  if (name.starts_with("mig-"))
    return starts(facts.slice, name) || starts(facts.uuid, "gpu-" + name.substr(kPrefixLength));
  if (name.starts_with("gpu-")) return starts(facts.uuid, name);
  return !facts.pci_address.empty() &&
         plain_pci_address(facts.pci_address) == plain_pci_address(name);
}

bool has_named(const Devices& devices, const std::string& entry) {
  return std::any_of(devices.begin(), devices.end(),
                     [&](const auto& device) { return is_named(device->facts, entry); });
}

bool is_listed(const DeviceFacts& facts, const std::vector<std::string>& entries) {
  return std::any_of(entries.begin(), entries.end(),
                     [&](const std::string& entry) { return is_named(facts, entry); });
}

class GpuSearch {
 public:
  GpuSearch(const std::string& backend, const std::vector<std::string>& only) : only_(only) {
    if (backend != "opencl") {
      cuda_ = open_cuda();
      devices = std::move(cuda_->devices);
    }
    cuda_count_ = devices.size();
    const bool is_complete = cuda_count_ > 0 && cuda_->unusable.empty() && missing().empty();
    if (backend != "cuda" && !is_complete) add_opencl_gpus();
    if (!only.empty()) keep_only_listed();
  }

  /// The entries of `only` that no device answers to.
  std::vector<std::string> missing() const {
    std::vector<std::string> entries;
    for (const std::string& entry : only_) {
      if (!has_named(devices, entry)) entries.push_back(entry);
    }
    const auto unnamed = std::count_if(devices.begin(), devices.end(),
                                       [](const auto& each) { return each->facts.id().empty(); });
    if (static_cast<size_t>(unnamed) >= entries.size()) entries.clear();
    return entries;
  }

  /// Those that CUDA lists, and that neither back end can use.
  std::vector<std::string> unusable() const {
    std::vector<std::string> ids;
    if (!cuda_) return ids;
    for (const UnusableGpu& gpu : cuda_->unusable) {
      if (!has_named(devices, gpu.facts.pci_address)) ids.push_back(gpu.facts.id());
    }
    return ids;
  }

  /// What each back end has to say of that GPU, or of all if `entry` is empty.
  Obstacle obstacle_to(const std::string& entry) const {
    Obstacle all;
    std::vector<std::string> reasons;
    if (opencl_) {
      all = opencl_->obstacle.value_or(
          Obstacle{"no such GPU", "Install the OpenCL driver of the card's maker"});
      reasons.push_back("OpenCL: " + all.reason);
    }
    if (cuda_) {
      all = cudas_obstacle_to(entry, *cuda_);
      reasons.insert(reasons.begin(), "CUDA: " + all.reason);
    }
    all.reason = join(reasons, "; ");
    return all;
  }

  Devices devices;

 private:
  void add_opencl_gpus() {
    opencl_ = open_opencl();
    for (auto& device : opencl_->devices) {
      const DeviceFacts& facts = device->facts;
      const bool is_twin = cuda_count_ > 0 && facts.is_nvidia &&
                           (facts.pci_address.empty() || has_named(devices, facts.pci_address));
      if (!facts.is_cpu && !is_twin) devices.push_back(std::move(device));
    }
  }

  void keep_only_listed() {
    // Some OpenCL drivers give no address, so their GPUs are taken for those that were asked for.
    // Beside NVIDIA's driver, that would let a built-in GPU stand in for a card that has failed.
    const bool has_nvidia_driver = cuda_ && (!cuda_->obstacle || cuda_->obstacle->is_fault);
    std::erase_if(devices, [&](const auto& device) {
      return device->facts.id().empty() ? has_nvidia_driver : !is_listed(device->facts, only_);
    });
  }

  Obstacle cudas_obstacle_to(const std::string& entry, const Backend& cuda) const {
    if (cuda.obstacle) return *cuda.obstacle;
    for (const UnusableGpu& gpu : cuda.unusable) {
      if (entry.empty() || is_named(gpu.facts, entry)) return gpu.obstacle;
    }
    const size_t count = cuda_count_ + cuda.unusable.size();
    const std::optional<std::string> visible = environment_variable("CUDA_VISIBLE_DEVICES");
    return {strf("it lists {}, and not this one{}", counted(count, "GPU"),
                 visible ? strf(", with CUDA_VISIBLE_DEVICES={}", *visible) : ""),
            "Look for Xid errors in dmesg, and in nvidia-smi for MIG mode with no instance. A card "
            "that is not NVIDIA's needs its maker's OpenCL driver. wattmark's --gpus can leave a "
            "card out",
            true};
  }

  const std::vector<std::string>& only_;
  std::optional<Backend> cuda_;  ///< Each only if it was tried.
  std::optional<Backend> opencl_;
  size_t cuda_count_ = 0;
};

/// GPUs with the same obstacle share a sentence.
std::vector<Obstacle> obstacles_to(const std::vector<std::string>& entries,
                                   const GpuSearch& search) {
  std::vector<std::pair<Obstacle, std::vector<std::string>>> groups;
  for (const std::string& entry : entries) {
    const Obstacle obstacle = search.obstacle_to(entry);
    auto group = std::ranges::find_if(
        groups, [&](const auto& each) { return each.first.reason == obstacle.reason; });
    if (group == groups.end()) group = groups.insert(group, {obstacle, {}});
    group->second.push_back(entry.empty() ? "A GPU" : "GPU " + entry);
  }
  std::vector<Obstacle> obstacles;
  for (const auto& [obstacle, names] : groups) {
    obstacles.emplace_back(obstacle).reason =
        strf("{} cannot be used ({})", join(names, " and "), obstacle.reason);
  }
  return obstacles;
}

std::string in_sentences(const std::vector<Obstacle>& obstacles) {
  std::string text;
  for (const Obstacle& each : obstacles)
    text += strf("{}{}. {}", text.empty() ? "" : ". ", each.reason, each.remedy);
  return text;
}

}  // namespace

std::string uuid_text(std::string prefix, const unsigned char* bytes) {
  for (int i = 0; i < 16; ++i) {
    const bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
    prefix += strf("{}{:02x}", starts_group ? "-" : "", bytes[i]);
  }
  return prefix;
}

Discovery find_gpus(const std::string& backend, const std::vector<std::string>& only) {
  GpuSearch search(backend, only);
  const std::vector<std::string> missing = search.missing();
  const auto is_broken = [&](const std::string& entry) {
    return search.obstacle_to(entry).is_fault;
  };
  if (search.devices.empty() && std::none_of(missing.begin(), missing.end(), is_broken)) {
    const Obstacle obstacle = search.obstacle_to(missing.empty() ? "" : missing[0]);
    throw NoUsableGpu({strf("no GPU can be used ({})", obstacle.reason), obstacle.remedy,
                       obstacle.is_fault, obstacle.is_cuda_error});
  }
  Discovery found{.obstacles = obstacles_to(missing, search)};
  found.failure = in_sentences(found.obstacles);
  if (only.empty()) found.left_out = in_sentences(obstacles_to(search.unusable(), search));
  found.devices = std::move(search.devices);
  return found;
}

Discovery find_cpu(const std::string& backend) {
  Backend opencl = backend == "cuda" ? Backend() : open_opencl();
  for (auto& device : opencl.devices) {
    if (!device->facts.is_cpu) continue;
    Discovery found;
    found.devices.push_back(std::move(device));
    return found;
  }
  throw Unsupported("OpenCL has no CPU device{}: sudo apt-get install pocl-opencl-icd",
                    opencl.obstacle ? strf(" ({})", opencl.obstacle->reason) : "");
}

}  // namespace wattmark::gpu
