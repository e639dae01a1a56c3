// A sandbox with the stand-in carbon service; see fakes/grid_service.cpp.
#pragma once

#include "support/sandbox.hpp"

namespace wattmark::test {

class CarbonSandbox : public Sandbox {
 protected:
  /// Points wattmark at it. `more` is a certificate and its key, for https.
  void serve(const std::string& mode = "", const std::string& more = "");
  void set_mode(const std::string& mode) const { write("service/mode", mode); }
  void reply_with(const std::string& body);
  std::vector<std::string> requests() const;

  /// Writes "log.csv": one GPU at a steady power from `start`, in UTC, with a row every `step` s.
  void write_log(const std::string& start, double seconds, double watts = 1000, double step = 60);
  /// Writes "grid.csv", with slots of a second from now on that are by turns 100 and 300 g/kWh.
  void write_fast_grid();

  std::string address;
};

double unix_time_of(const std::string& stamp);

}  // namespace wattmark::test
