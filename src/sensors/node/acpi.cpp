// Linux's acpi_power_meter driver. On most servers that have it, it is one meter of the whole node.
// On Grace it is one meter for each power rail, and those nest: Module holds the GPU and Grace, and
// Grace holds CPU, SysIO and the memory. So only rails of one kind are ever added up.

#include <utility>

#include "model/strf.hpp"
#include "sensors/sources.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

struct AcpiMeter {
  Path folder;
  std::string label;  ///< In lower case, such as "grace power socket 0".
};

/// None of the files that this reads makes the driver call the firmware.
std::vector<AcpiMeter> acpi_meters(const Path& sysfs) {
  std::vector<AcpiMeter> meters;
  const Path hwmon = sysfs / "class/hwmon";
  for (const std::string& entry : names_in(hwmon)) {
    // Until Linux 6.15, the files are one level down.
    for (const Path& folder : {hwmon / entry, hwmon / entry / "device"}) {
      if (!is_present(folder / "power1_average")) continue;
      const std::string label = lower_case(read_attribute(folder / "power1_oem_info").value_or(""));
      const bool is_acpi = read_attribute(folder / "name") == "power_meter" ||
                           read_attribute(hwmon / entry / "name") == "power_meter" ||
                           contains(label, " power socket ");
      if (is_acpi && read_attribute(folder / "power1_is_battery") != "1")
        meters.push_back({folder, label});
      break;
    }
  }
  return meters;
}

std::vector<AcpiMeter> whole_node_meters(const Path& sysfs) {
  std::vector<AcpiMeter> meters = acpi_meters(sysfs);
  std::erase_if(meters, [](const AcpiMeter& each) { return contains(each.label, "socket"); });
  return meters;
}

std::vector<AcpiMeter> grace_rails(const Path& sysfs, std::string_view kind) {
  std::vector<AcpiMeter> rails = acpi_meters(sysfs);
  std::erase_if(rails, [&](const AcpiMeter& each) {
    return !each.label.starts_with(strf("{} power socket ", kind));
  });
  return rails;
}

class AcpiMeters : public Sensor {
 public:
  /// Each meter becomes a device like `model`. If there are several, their sockets number them.
  AcpiMeters(std::vector<AcpiMeter> meters, const Device& model, std::string why_none)
      : meters_(std::move(meters)) {
    channels = {Channel::power, Channel::power_window};
    if (meters_.empty()) found.reason = std::move(why_none);
    for (const AcpiMeter& meter : meters_) {
      Device& device = found.devices.emplace_back(model);
      device.stepped_up_to = kMostForNode;
      const double milliseconds = number_in(meter.folder / "power1_average_interval");
      std::optional<Seconds>& window = windows_.emplace_back();
      if (milliseconds > 0 && milliseconds < 0xFFFFFFFF) window = Seconds(milliseconds / 1e3);
      if (contains(meter.label, "socket")) device.id += strf("-{}", words_of(meter.label).back());
    }
  }

  void read(size_t device, Reading& reading) override {
    // For an error, the firmware gives 2^32 - 1 milliwatts.
    const Watts power(number_in(meters_[device].folder / "power1_average") / 1e6);
    if (power <= Watts(0) || power > kMostForNode) {
      failure = "the firmware answers with an error, or with 0 W";
      return;
    }
    reading.set(Channel::power, power);
    reading.set(Channel::power_window, windows_[device]);
  }

 private:
  static double number_in(const Path& file) {
    return parse_number(read_attribute(file, 64).value_or("")).value_or(0);
  }

  std::vector<AcpiMeter> meters_;
  std::vector<std::optional<Seconds>> windows_;  ///< Over which each one's power is a mean.
};

}  // namespace

bool has_acpi_meter(const Path& sysfs) {
  return !whole_node_meters(sysfs).empty();
}

std::unique_ptr<Sensor> open_acpi_meter(const Path& sysfs) {
  std::vector<AcpiMeter> meters = whole_node_meters(sysfs);
  std::string why_none = "this machine shows no ACPI power meter";
  if (meters.size() > 1) {
    why_none = strf("there are {} ACPI power meters, and they do not say what each one covers",
                    meters.size());
    meters.clear();
  }
  return std::make_unique<AcpiMeters>(
      std::move(meters), Device{.kind = DeviceKind::node, .id = "node", .vendor = "ACPI"},
      why_none);
}

bool has_grace_cpus(const Path& sysfs) {
  return !grace_rails(sysfs, "grace").empty();
}

std::unique_ptr<Sensor> open_grace_cpus(const Path& sysfs) {
  return std::make_unique<AcpiMeters>(
      grace_rails(sysfs, "grace"),
      Device{.kind = DeviceKind::package, .id = "grace", .vendor = "Grace"}, "");
}

bool has_grace_modules(const Path& sysfs) {
  return !grace_rails(sysfs, "module").empty();
}

std::unique_ptr<Sensor> open_grace_modules(const Path& sysfs) {
  return std::make_unique<AcpiMeters>(
      grace_rails(sysfs, "module"),
      Device{.kind = DeviceKind::node,
             .id = "module",
             .vendor = "Grace",
             .covers = "the Grace modules, without fans, disks or power supplies"},
      "this machine shows no Module rail of a Grace CPU");
}

}  // namespace wattmark
