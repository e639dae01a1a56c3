// The whole node's power from its management controller (BMC), by IPMI's DCMI command.

#include "sensors/node/dcmi.hpp"

#include <algorithm>

#include "model/strf.hpp"
#include "os/environment.hpp"
#include "os/filter.hpp"
#include "sensors/sources.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

/// About how often a BMC renews its reading. It does not say.
constexpr Seconds kDcmiUpdate{1};
/// Each reading starts a program, which costs far more than all the other sampling.
constexpr Seconds kLongestDcmiPeriod{10};

class DcmiMeter : public Sensor {
 public:
  DcmiMeter() {
    channels = {Channel::power, Channel::power_window};
    if (is_installed("ipmitool")) {
      command_ = {"ipmitool", "dcmi", "power", "reading"};
    } else if (is_installed("ipmi-dcmi")) {
      command_ = {"ipmi-dcmi", "--get-system-power-statistics"};
    } else {
      found.reason = "neither ipmitool nor FreeIPMI's ipmi-dcmi is on PATH";
      return;
    }
    found.devices = {{.kind = DeviceKind::node,
                      .id = "node",
                      .vendor = "IPMI",
                      .stepped_up_to = kMostForNode,
                      .period = kLongestDcmiPeriod}};
  }

  void read(size_t /*device*/, Reading& reading) override {
    const ProgramResult result = run_program({command_}, kLongestDcmiPeriod);
    const std::optional<Watts> power = dcmi_power_in(result.output);
    if (result.succeeded && power) {
      reading.set(Channel::power, power);
      reading.set(Channel::power_window, kDcmiUpdate);
    } else if (result.succeeded) {
      failure = strf("{} gives no power, or 0 W", command_[0]);
    } else {
      failure = strf("{} failed ({}). It usually needs root", command_[0],
                     trim(last_line(result.errors).substr(0, 200)));
    }
  }

  std::optional<Seconds> own_period(Seconds time_in_run) const override {
    return std::clamp(time_in_run / 10, kDcmiUpdate, kLongestDcmiPeriod);
  }

 private:
  std::vector<std::string> command_;
};

}  // namespace

// The mean is of no use, since its period can be weeks. Nor is the state: OpenBMC has printed
// "deactivated" beside a true reading.
std::optional<Watts> dcmi_power_in(std::string_view output) {
  for (const std::string_view line : split(output, '\n')) {
    const size_t colon = line.find(':');
    const std::string_view label = trim(line.substr(0, colon));
    if (colon == std::string_view::npos ||
        (label != "Instantaneous power reading" && label != "Current Power"))
      continue;
    const std::vector<std::string_view> fields = words_of(trim(line.substr(colon + 1)));
    if (fields.size() != 2 || lower_case(fields[1]) != "watts") return std::nullopt;
    // A BMC with no reading gives 0, or all 16 bits set.
    const Watts power(parse_number(fields[0]).value_or(0));
    return power > Watts(0) && power <= kMostForNode ? std::optional(power) : std::nullopt;
  }
  return std::nullopt;
}

std::unique_ptr<Sensor> open_ipmi_meter(const Path& /*sysfs*/) {
  return std::make_unique<DcmiMeter>();
}

}  // namespace wattmark
