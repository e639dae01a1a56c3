#include "support/carbon_sandbox.hpp"

#include "model/utc.hpp"
#include "os/clock.hpp"
#include "text/dates.hpp"
#include "text/words.hpp"

namespace wattmark::test {

void CarbonSandbox::serve(const std::string& mode, const std::string& tls_files) {
  set_mode(mode);
  if (!address.empty()) return;
  start("exec grid_service service " + tls_files);
  wait_for_text("service/port", "\n");
  address =
      strf("{}://127.0.0.1:{}", tls_files.empty() ? "http" : "https", trim(read("service/port")));
  environment["WATTMARK_GB_CARBON_URL"] = environment["WATTMARK_ELECTRICITYMAPS_URL"] = address;
}

void CarbonSandbox::reply_with(const std::string& body) {
  write("service/reply", body);
  std::filesystem::remove_all(path(".cache"));
  serve("reply");
}

std::vector<std::string> CarbonSandbox::requests() const {
  if (!exists("service/requests")) return {};
  const std::string log = read("service/requests");
  const std::vector<std::string_view> lines = split(trim(log), '\n');
  return {lines.begin(), lines.end()};
}

void CarbonSandbox::write_log(const std::string& start, double seconds, double watts, double step) {
  std::string log = "timestamp, index, name, power.draw [W]\n";
  const double first = unix_time_of(start);
  for (int row = 0; row * step <= seconds; ++row) {
    log += strf("{}, 0, NVIDIA H100 80GB HBM3, {} W\n",
                in_utc(Seconds(first + row * step), "%Y/%m/%d %H:%M:%S.000"), watts);
  }
  write("log.csv", log);
}

void CarbonSandbox::write_fast_grid() {
  std::string grid = "time,intensity\n";
  const auto now = static_cast<long>(unix_time().value);
  for (long time = now - 5; time < now + 200; ++time)
    grid += strf("{},{}\n", time, time % 2 == 0 ? 100 : 300);
  write("grid.csv", grid);
}

double unix_time_of(const std::string& stamp) {
  return parse_stamp(stamp).value().wall_clock.value;
}

}  // namespace wattmark::test
