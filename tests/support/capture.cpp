#include "support/capture.hpp"

#include <algorithm>
#include <map>

#include "formats/pattern.hpp"
#include "model/error.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark::test {
namespace {

/// What is inside the first element at a path such as "max_clocks/sm_clock". Empty if there is
/// none.
std::string_view element(std::string_view xml, std::string_view path) {
  for (const std::string_view tag : split(path, '/')) {
    const std::string opening = strf("<{}>", tag);
    const size_t at = xml.find(opening);
    if (at == std::string_view::npos) return "";
    xml.remove_prefix(at + opening.size());
    xml = xml.substr(0, xml.find(strf("</{}>", tag)));
  }
  return trim(xml);
}

class CapturedCard {
 public:
  CapturedCard(std::string_view xml, size_t index) : xml_(xml), index_(index) {}

  std::string settings() && {
    add_model();
    add_gauges();
    add_clock_events();
    add_health();
    return std::move(settings_);
  }

 private:
  std::string_view text(std::string_view path) const { return element(xml_, path); }
  std::optional<double> number(std::string_view path) const {
    return leading_decimal(text(path)).first;
  }
  double required(std::string_view path) const {
    const std::optional<double> value = number(path);
    if (!value) throw Error("GPU {} of the capture has no {}", index_, path);
    return *value;
  }
  template <class Value>
  void set(std::string_view key, const Value& value) {
    settings_ += strf(" {}.{}={}", index_, key, value);
  }

  void add_model() {
    std::string name(text("product_name"));
    std::replace(name.begin(), name.end(), ' ', '_');
    set("name", name);
    // The capture gives neither the compute capability nor the cores.
    const std::map<std::string_view, int> capabilities{{"Volta", 70},  {"Turing", 75},
                                                       {"Ampere", 80}, {"Ada Lovelace", 89},
                                                       {"Hopper", 90}, {"Blackwell", 100}};
    const int capability = capabilities.at(text("product_architecture"));
    set("major", capability / 10);
    set("minor", capability % 10);
    set("cores", 0);
    set("max_clock", required("max_clocks/sm_clock"));
    set("default_limit", required("gpu_power_readings/default_power_limit"));
    set("max_width", required("max_link_width"));
  }

  void add_gauges() {
    set("watts", required("gpu_power_readings/instant_power_draw"));
    set("limit", required("gpu_power_readings/current_power_limit"));
    set("use", required("utilization/gpu_util"));
    set("celsius", required("gpu_temp"));
    set("memory_celsius", number("memory_temp").value_or(0));
    const std::optional<double> margin = number("gpu_temp_tlimit");
    set("margin", margin ? strf("{}", *margin) : "none");
    set("width", required("current_link_width"));
    if (contains(text("applications_clocks"), "deprecated")) {
      set("deprecated_clocks", 1);
    } else {
      set("set_clock", required("applications_clocks/graphics_clock"));
      set("default_clock", required("default_applications_clocks/graphics_clock"));
    }
  }

  void add_clock_events() {
    unsigned events = 0;
    unsigned bit = 1;
    for (const char* reason :
         {"gpu_idle", "applications_clocks_setting", "sw_power_cap", "hw_slowdown", "sync_boost",
          "sw_thermal_slowdown", "hw_thermal_slowdown", "hw_power_brake_slowdown"}) {
      if (text(strf("clocks_event_reason_{}", reason)) == "Active") events |= bit;
      bit <<= 1;
    }
    set("events", events);
    if (number("clocks_event_reasons_counters_sw_power_cap") > 0.0) set("cap_at", 0);
    if (number("clocks_event_reasons_counters_sw_therm_slowdown") > 0.0) set("thermal_at", 0);
  }

  void add_health() {
    set("persistence", text("persistence_mode") == "Enabled" ? 1 : 0);
    double uncorrected = 0;
    for (const Match& count :
         Pattern(R"(<\w+_uncorrectable\w*>(\d+)<)").all(text("ecc_errors/volatile")))
      uncorrected += count.number().value_or(0);
    set("uncorrected", uncorrected);
    const std::map<std::string_view, int> actions{
        {"None", 0}, {"Reset", 1}, {"Reboot", 2}, {"Drain P2P", 3}, {"Drain and Reset", 4}};
    set("recovery", actions.at(text("gpu_recovery_action")));
    if (text("remapped_row_failure") == "Yes") {
      set("repairs", 2);
    } else if (text("remapped_row_pending") == "Yes" || text("pending_retirement") == "Yes") {
      set("repairs", 1);
    }
  }

  std::string_view xml_;
  size_t index_;
  std::string settings_;
};

}  // namespace

Capture read_capture(const Path& xml) {
  const std::string text = read_file(xml, size_t{1} << 24);
  const std::vector<std::string_view> cards = Pattern("<gpu id=").sections(text);
  Capture capture{cards.size(),
                  strf("gpus={} driver={}", cards.size(), element(text, "driver_version"))};
  for (size_t index = 0; index < cards.size(); ++index)
    capture.settings += CapturedCard(cards[index], index).settings();
  return capture;
}

}  // namespace wattmark::test
