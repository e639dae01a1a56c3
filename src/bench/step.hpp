// A step is C++ code that a manifest names, for preparation that YAML cannot express.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "formats/tool_output.hpp"
#include "launch/container.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "sampling/samplers.hpp"
#include "text/numbers.hpp"

namespace wattmark {

/// This machine, as a suite finds it.
struct Machine {
  Path sysfs;
  DriverAccess driver;
  std::vector<GpuFacts> gpus;
  std::string gpu_error;  ///< Why the search for GPUs failed, with the remedy.
  bool survey_is_unfinished = false;
  Named<double> resting_power;      ///< Watts, by UUID.
  std::optional<int> interruption;  ///< The signal that cut the survey short.
  ContainerRequest containers;      ///< Its image, if it has one, is for every benchmark.

  int nvidia_gpus() const {
    return static_cast<int>(std::ranges::count(gpus, "NVIDIA", &GpuFacts::vendor));
  }
};

/// A benchmark's parameters, in the form that `Parameter::checked` gives.
struct Values {
  Named<std::string> all;

  /// Requires that there is one of that name.
  const std::string& operator[](std::string_view name) const { return *find(all, name); }
  /// False for an optional one that is not set.
  bool has(std::string_view name) const { return !(*this)[name].empty(); }
  double number(std::string_view name) const { return parse_number((*this)[name]).value_or(0); }
  void set(const std::string& name, std::string value) { assign(all, name, std::move(value)); }
};

class Step {
 public:
  virtual ~Step() = default;

  /// The parameters that a manifest with this step must declare.
  virtual std::vector<std::string> parameters() const { return {}; }
  virtual bool can_use(const std::string& /*tool*/, const Machine&) const { return true; }

  virtual bool needs_gpu(const Values&) const { return false; }
  /// Fills in parameters that follow from others, whatever the machine. Throws if they conflict.
  virtual void settle(Values&) const {}
  /// What the user still has to give, such as "--set url=URL". Empty if nothing.
  virtual std::string missing_input(const Values&) const { return ""; }
  /// Environment variables that only the benchmark's command may see.
  virtual std::vector<std::string> secret_variables() const { return {}; }

  /// Works out parameters, with no effect on the machine. Returns why it cannot run here, or "".
  virtual std::string plan(const std::string& /*tool*/, const Machine&, Values&) { return ""; }
  virtual void adjust(Command&) const {}
  virtual void adjust_server(Command&) const {}
  virtual void adjust_plan(Plan&) const {}
  /// For `--dry-run`: what happens besides the command.
  virtual std::string dry_run_note() const { return ""; }
  /// Whether the journal should avoid writing to disk during a trial.
  virtual bool needs_quiet_disk() const { return false; }

  /// Before the measurement. Throws if it cannot be done. The destructor undoes it.
  virtual void set_up(const std::function<bool()>& /*is_interrupted*/) {}
  virtual void before_trial(const Path& /*files*/, Command&) {}
  virtual void after_trial(const Path& /*files*/, ToolResult&) {}

  virtual std::vector<std::string> engine_arguments(const Engine&) const { return {}; }
  /// The tool runs in a container, so it need not be installed on this machine.
  bool is_in_image = false;
};

std::vector<std::string> step_names();
/// An empty name gives a step that does nothing.
std::unique_ptr<Step> make_step(const std::string& name);

std::unique_ptr<Step> make_scratch_file_step();
std::unique_ptr<Step> make_hpl_input_step();
std::unique_ptr<Step> make_gpu_devices_step();
std::unique_ptr<Step> make_link_speed_step();
std::unique_ptr<Step> make_rdma_ports_step();
std::unique_ptr<Step> make_memory_size_step();
std::unique_ptr<Step> make_mpi_step();
std::unique_ptr<Step> make_llm_server_step();

}  // namespace wattmark
