// A sandbox with the stand-in carbon service; see fakes/grid_service.cpp.
#pragma once

#include "support/sandbox.hpp"

namespace wattmark::test {

class CarbonSandbox : public Sandbox {
 protected:
  /// Starts the service and points wattmark at it. For https, `tls_files` names a certificate and
  /// its key.
  void serve(const std::string& mode = "", const std::string& tls_files = "");
  void set_mode(const std::string& mode) const { write("service/mode", mode); }
  void reply_with(const std::string& body);
  std::vector<std::string> requests() const;

  /// Writes "log.csv": one GPU at a steady power from `start`, in UTC, with a row every `step` s.
  void write_log(const std::string& start, double seconds, double watts = 1000, double step = 60);
  /// Writes "grid.csv", with one-second slots from now on that alternate between 100 and 300 g/kWh.
  void write_fast_grid();

  std::string address;
};

double unix_time_of(const std::string& stamp);

}  // namespace wattmark::test
