// A scratch folder in which a test runs the real program, shut off from this machine's settings and
// sensors.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/lists.hpp"
#include "model/strf.hpp"
#include "os/files.hpp"
#include "os/process_table.hpp"
#include "support/locations.hpp"
#include "support/result.hpp"

namespace wattmark::test {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

struct Finished {
  int status = -1;  ///< As a shell reports it.
  std::string output;
  std::string errors;
  double seconds = 0;      ///< From its start until the test collected it.
  double cpu_seconds = 0;  ///< Of the script and every process that it waited for.
};

class Sandbox : public ::testing::Test {
 protected:
  Sandbox();
  /// Kills whatever the test started.
  ~Sandbox() override;

  /// Starts a bash script in a session of its own, with wattmark and `workload` on PATH. With
  /// `exec` in front, the command has the PID that is returned.
  int start(const std::string& script);
  Finished wait_for(int pid);
  Finished sh(const std::string& script) { return wait_for(start(script)); }

  /// Calls `wattmark run --out r` with these arguments, and returns the run's JSON.
  Result run(const std::string& arguments);
  /// `wattmark show --json` with these arguments.
  Result show(const std::string& arguments = "r");

  /// Adds --json to the script, expects that exit status, and returns what it printed.
  Result json(const std::string& script, int status = 0);

  /// Expects that status, no output, and one line of error that holds `cause`.
  void expect_refusal(const std::string& script, int status, const std::string& cause);

  /// Runs the `sh` blocks of a page under docs/, which must all succeed, and returns their output.
  std::string run_examples(const std::string& page, const std::string& prelude = "");

  /// Puts a stand-in NVML on the loader's path; see fakes/fake_machine.hpp.
  void use_gpus(const std::string& settings, const std::string& age = "new");

  /// Gives the machine a CPU package that draws a steady power for as long as the test lasts.
  void use_rapl(double watts);

  Path path(const std::string& name) const { return folder_ / name; }
  void write(const std::string& name, const std::string& content) const;
  std::string read(const std::string& name) const;
  bool exists(const std::string& name) const { return is_present(path(name)); }
  /// These two fail the test at the timeout.
  static void wait_until(const std::function<bool()>& condition, Seconds timeout = Seconds(30));
  void wait_for_text(const std::string& name, const std::string& text,
                     Seconds timeout = Seconds(30)) const;
  /// The names of the processes that this test has started and that are still running.
  static std::vector<std::string> living();

  std::map<std::string, std::string> environment;

 private:
  struct Script {
    std::string capture;  ///< Its output is in files of this name, with .out and .err.
    Seconds began;
    std::optional<int> wait_status;
    double cpu_seconds = 0;
  };

  Path folder_;
  std::map<int, Script> scripts_;  ///< By PID.
};

/// Other people's recordings, which are not part of the project. Empty if they are not at hand.
Path shared_data();

}  // namespace wattmark::test
