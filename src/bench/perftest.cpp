#include "bench/perftest.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <future>

#include "model/error.hpp"
#include "os/clock.hpp"
#include "os/filter.hpp"
#include "sensors/host/numa.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

/// For a server that is starting, or starting again after a test.
constexpr Seconds kTimeToConnect{10};
/// Beyond the test's own length. It includes starting CUDA.
constexpr Seconds kTimeToFinish{60};

/// The card whose place on the PCI bus has the most in common with the adapter's.
std::string nearest_gpu(const RdmaPort& port, std::string_view addresses, const Path& sysfs) {
  std::error_code ignored;
  const Path adapter = canonical(port.adapter / "device", ignored);
  const std::vector<std::string_view> cards = split(addresses, ',');
  return std::string(*std::ranges::max_element(cards, {}, [&](std::string_view address) {
    const Path card = canonical(sysfs / "bus/pci/devices" / address, ignored);
    const auto shared = std::distance(
        card.begin(),
        std::mismatch(card.begin(), card.end(), adapter.begin(), adapter.end()).first);
    return std::pair(shared,
                     read_attribute(card / "numa_node") == read_attribute(adapter / "numa_node"));
  }));
}

void print_line(std::string_view text) {
  write_all(STDOUT_FILENO, strf("{}\n", text));
}

ProgramResult run_client(const Command& command, Seconds length) {
  for (const Seconds began = boot_time();; sleep_for(Seconds(0.1))) {
    ProgramResult result = run_program(command, length + kTimeToFinish);
    if (result.succeeded || !contains(result.errors + result.output, "Couldn't connect to") ||
        boot_time() > began + kTimeToConnect)
      return result;
  }
}

/// It binds the thread that calls it.
bool test_port(const RdmaPort& port, const Values& values, const Path& sysfs) {
  const FabricPort state = port.read_state();
  print_line(strf("wattmark: port {}{}", port.name(),
                  state.rate ? strf(" at {:.0f} bit/s", *state.rate) : ""));
  if (!state.is_up()) {
    print_line(strf("wattmark: failed: it is {} ({})", state.state, state.physical_state));
    return false;
  }
  if (const NumaBinding binding = bind_thread_near(port.adapter / "device");
      !binding.failure.empty())
    print_line("wattmark: unbound: " + binding.failure);

  Command command{.arguments = perftest_command(port, values, sysfs), .ends_with_us = true};
  Spawned server;
  if (values["server"] == kNoServer) {
    const Descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
    Command quiet = command;
    quiet.output = nowhere.get();
    server = spawn(quiet);
  }
  command.arguments.push_back(values["server"] == kNoServer ? "127.0.0.1" : values["server"]);
  print_line("wattmark: running " + join(transformed(command.arguments, shell_quoted), " "));
  const ProgramResult result = run_client(command, Seconds(values.number("time")));
  if (server.pid > 0 && !reap_within(server.pid, Seconds(result.succeeded ? 5 : 0))) {
    kill(server.pid, SIGKILL);
    reap_within(server.pid, Seconds(5));
  }
  print_line(result.output + (result.timed_out ? "" : result.errors));
  if (!result.succeeded) {
    print_line(strf("wattmark: failed: ib_write_bw {}",
                    result.timed_out ? "did not finish"
                                     : strf("exited with {}", result.exit_code.value_or(1))));
  }
  return result.succeeded;
}

[[noreturn]] void serve_port(const RdmaPort& port, const Values& values, const Path& sysfs) {
  bind_thread_near(port.adapter / "device");
  for (std::string last_errors;;) {
    const ProgramResult result =
        run_program({.arguments = perftest_command(port, values, sysfs)}, Seconds(1e7));
    if (result.succeeded) continue;
    if (std::exchange(last_errors, result.errors) != result.errors)
      print_line(strf("{}: {}", port.name(), trim(result.errors)));
    sleep_for(Seconds(0.5));
  }
}

}  // namespace

std::vector<std::string> perftest_command(const RdmaPort& port, const Values& values,
                                          const Path& sysfs) {
  const std::vector<RdmaPort> all = find_rdma_ports(sysfs);
  const auto place = std::ranges::find(all, port.name(), &RdmaPort::name) - all.begin();
  std::vector<std::string> command{"ib_write_bw",
                                   "-d",
                                   port.device,
                                   "-i",
                                   port.number,
                                   "-p",
                                   strf("{}", static_cast<int>(values.number("port")) + place),
                                   "-s",
                                   values["size"],
                                   "-q",
                                   values["queue_pairs"],
                                   "-D",
                                   values["time"],
                                   "-F",
                                   "--report_gbits"};
  std::string gid = values["gid_index"];
  if (gid == "auto") {
    const bool is_roce = port.read_state().kind == "Ethernet";
    const std::optional<int> best = is_roce ? port.routable_gid() : std::nullopt;
    gid = best ? std::to_string(*best) : "";
  }
  if (!gid.empty()) append(command, {"-x", gid});
  if (values["memory"] != "gpu") return command;
  command.push_back("--use_cuda_bus_id=" + nearest_gpu(port, values["cards"], sysfs));
  if (values["gpu_access"] == "dmabuf") command.emplace_back("--use_cuda_dmabuf");
  return command;
}

int run_perftest(const std::vector<std::string>& operands, const Path& sysfs) {
  Values values{{{"cards", ""}, {"gpu_access", ""}}};
  for (const std::string& operand : operands) {
    const size_t equals = operand.find('=');
    if (equals != std::string::npos)
      values.set(operand.substr(0, equals), operand.substr(equals + 1));
  }
  for (const std::string& name : make_rdma_ports_step()->parameters()) {
    if (find(values.all, name) == nullptr)
      throw Error("perftest is for the rdma benchmark to run, and needs {}=VALUE", name);
  }
  const std::vector<RdmaPort> all = find_rdma_ports(sysfs);
  std::vector<std::future<void>> servers;
  bool is_sound = true;
  for (const std::string_view name : split(values["ports"], ',')) {
    const auto port = std::ranges::find(all, name, &RdmaPort::name);
    if (port == all.end()) {
      print_line(strf("wattmark: port {}\nwattmark: failed: it has gone", name));
      is_sound = false;
    } else if (operands[0] == "serve") {
      servers.push_back(std::async(std::launch::async, serve_port, *port, values, sysfs));
    } else {
      is_sound = std::async(std::launch::async, test_port, *port, values, sysfs).get() && is_sound;
    }
  }
  if (!servers.empty()) print_line("listening on " + values["ports"]);
  for (std::future<void>& server : servers) server.get();
  return is_sound ? 0 : 1;
}

}  // namespace wattmark
