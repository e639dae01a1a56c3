// One GPU at a time, because cards share the host's links and memory.

#include <cmath>
#include <future>

#include "benchmarks/benchmarks.hpp"
#include "benchmarks/buffer_kernels.hpp"
#include "benchmarks/measurement.hpp"
#include "os/environment.hpp"
#include "sensors/host/numa.hpp"
#include "text/words.hpp"

namespace wattmark::gpu {
namespace {

size_t floats_for(Device& device, const Options& options) {
  const size_t usual =
      std::min({size_t{256} << 20, device.free_memory() / 4, device.facts.largest_buffer});
  return ceiling(options.buffer != 0 ? options.buffer : usual, 4);
}

constexpr SeededFloats kSent{.seed = 1};

struct Route {
  const char* name;
  bool goes_up;
  bool goes_down;
};

class HostCopy : public Task {
 public:
  HostCopy(Device& device, size_t floats, Route route, bool is_pinned, Kind kind)
      : device_(device), buffers_(device), floats_(floats), kind_(std::move(kind)) {
    const auto make = [&](Lane& lane) {
      lane.device = device.allocate(floats * 4);
      lane.host = is_pinned ? device.allocate_pinned(floats * 4)
                            : Pinned(std::make_shared<float[]>(floats));
    };
    if (route.goes_up) make(up_);
    if (route.goes_down) make(down_);
    for (uint32_t i = 0; route.goes_up && i < floats; ++i) on_host(up_)[i] = kSent.at(i);
    if (route.goes_down) buffers_.fill_seeded(*down_.device, kSent.seed);
  }

  void poison() override {
    if (up_.device) buffers_.poison(*up_.device);
    if (down_.device) std::fill_n(on_host(down_).begin(), floats_, NAN);
  }

  void queue() override {
    if (up_.device) device_.start_upload(*up_.device, up_.host.get());
    if (down_.device) device_.start_download(down_.host.get(), *down_.device);
  }

  void conclude(double per_second, Member& member) override {
    if (up_.device) buffers_.expect(*up_.device, kSent);
    if (down_.device) expect_floats(on_host(down_), 0, kSent);
    member.add(kind_,
               per_second * static_cast<double>(floats_) * (up_.device && down_.device ? 8 : 4));
  }

 private:
  struct Lane {
    Memory device;
    Pinned host;
  };
  std::span<float> on_host(const Lane& lane) const {
    return {static_cast<float*>(lane.host.get()), floats_};
  }

  Device& device_;
  BufferKernels buffers_;
  size_t floats_;
  Kind kind_;
  Lane up_;
  Lane down_;
};

class PeerCopy : public Task {
 public:
  PeerCopy(Device& from, Device& to, size_t floats, Kind kind)
      : from_(from),
        to_(to),
        direct_access_(from.connect_to(to)),
        kind_(std::move(kind)),
        theirs_(to),
        source_(from.allocate(floats * 4)),
        target_(to.allocate(floats * 4)) {
    BufferKernels ours(from);
    from.time([&] { ours.fill_seeded(*source_, kSent.seed); });
  }

  void poison() override {
    to_.time([&] { theirs_.poison(*target_); });
  }
  void queue() override { from_.start_copy(to_, *target_, *source_); }

  void conclude(double per_second, Member& member) override {
    theirs_.expect(*target_, kSent);
    member.add(kind_, per_second * static_cast<double>(source_->size));
    member.add({kind_.name + "_is_direct", "", Better::neither, Across::none},
               direct_access_ ? 1 : 0);
  }

 private:
  Device& from_;
  Device& to_;
  std::unique_ptr<PeerAccess> direct_access_;
  Kind kind_;
  BufferKernels theirs_;
  Memory source_;
  Memory target_;
};

void measure_host_copies(const Options& options, Member& member) {
  for (const bool is_pinned : {true, false}) {
    for (const Route route :
         {Route{"to_device", true, false}, {"to_host", false, true}, {"both_ways", true, true}}) {
      const std::string phase = strf("{}{}", route.name, is_pinned ? "" : "_pageable");
      const Kind kind{phase + "_bandwidth", "B/s", Better::higher};
      measure({&member, 1}, phase, kind, options.time, [&](Device& device) {
        return std::make_unique<HostCopy>(device, floats_for(device, options), route, is_pinned,
                                          kind);
      });
    }
  }
}

/// In a thread of its own, so that the binding ends with it.
NumaBinding measure_host_copies_nearby(const Options& options, Member& member) {
  const auto work = [&] {
    const Path bus =
        Path(environment_variable("WATTMARK_SYSFS").value_or("/sys")) / "bus/pci/devices";
    NumaBinding binding = bind_thread_near(bus / lower_case(member.device->facts.pci_address));
    measure_host_copies(options, member);
    return binding;
  };
  return std::async(std::launch::async, work).get();
}

void measure_peers(const Options& options, std::span<Member> all, size_t own) {
  const Kind slowest{"peer_bandwidth", "B/s", Better::higher, Across::least};
  Member& member = all[own];
  std::optional<double> least;
  for (size_t other = 0; other < all.size(); ++other) {
    if (other == own || !all[other].failure.empty()) continue;
    Device& peer = *all[other].device;
    const Kind kind{
        "bandwidth_to_" + (peer.facts.uuid.empty() ? std::to_string(other) : peer.facts.id()),
        "B/s", Better::higher, Across::none};
    // Eight cards have 56 ordered pairs, so each gets a shorter turn.
    measure(all.subspan(own, 1), "peers", kind, options.time / static_cast<double>(all.size() - 1),
            [&](Device& device) {
              return std::make_unique<PeerCopy>(
                  device, peer, std::min(floats_for(device, options), floats_for(peer, options)),
                  kind);
            });
    if (const std::optional<double> rate = member.value_of(kind.name))
      least = std::min(*rate, least.value_or(*rate));
  }
  if (least) {
    member.add(slowest, *least);
  } else {
    member.skip(slowest, "it needs two GPUs, through CUDA");
  }
}

}  // namespace

void run_transfer(const Options& options, Outcome& outcome) {
  std::vector<std::string> unbound;
  for (Member& member : outcome.members) {
    const auto [node, failure] = measure_host_copies_nearby(options, member);
    if (!node) continue;
    if (failure.empty()) {
      member.add({"numa_node", "", Better::neither, Across::none}, *node);
    } else {
      unbound.push_back(
          strf("{} is on NUMA node {}, and {}", member.device->facts.id(), *node, failure));
    }
  }
  if (!unbound.empty()) {
    outcome.diagnostics.push_back(
        {code::kNumaUnbound,
         strf("{}. Copies to and from the host may be slower than the link allows.",
              join(unbound, "; ")),
         "Give the job CPUs and memory on the card's node."});
  }
  // Last, because it opens the other cards, whose drivers' buffers must be on their own nodes.
  for (size_t i = 0; i < outcome.members.size(); ++i) measure_peers(options, outcome.members, i);
  outcome.lead_with("bandwidth", {"to_device_bandwidth", "to_host_bandwidth", "both_ways_bandwidth",
                                  "peer_bandwidth"});
}

}  // namespace wattmark::gpu
