// Sources whose intensity changes with time, behind one interface.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "model/event.hpp"
#include "os/files.hpp"

namespace wattmark {

/// How this machine reaches the services. None of it is stored with a run.
struct GridAccess {
  std::string gb_url = "https://api.carbonintensity.org.uk";
  std::string electricity_maps_url = "https://api.electricitymaps.com";
  std::string electricity_maps_token;
  Path cache;  ///< Empty for none.
  Seconds timeout{10};
  /// If so, a busy service gets a second try, and an incomplete reply is fetched again however
  /// recently it was cached.
  bool is_user_waiting = false;
};

/// Short-lived: an object never repeats a request, and gives up on a service that is down.
class Grid {
 public:
  virtual ~Grid() = default;

  /// The slots that overlap the period, in order, and why any are missing. Never throws.
  /// `ahead` adds later ones if they come in the same replies.
  GridRead read(Period period, Seconds ahead = Seconds(0));

  /// The Retry-After time of the service's last failed reply.
  virtual std::optional<Seconds> retry_after() const { return std::nullopt; }

 protected:
  /// Adds what it can to `slots`, and says why it could not add more.
  virtual std::string fetch(Period period, SlotTable& slots) = 0;
  virtual std::vector<std::string> notes(Period /*period*/) const { return {}; }
};

/// For a source that varies. Makes no request. Throws if it is a file that cannot be read.
std::unique_ptr<Grid> open_grid(const CarbonSource& source, const GridAccess& access);

/// Opens each source once, however many runs need it.
class Grids {
 public:
  explicit Grids(GridAccess access) : access_(std::move(access)) {}

  /// Throws as `open_grid` does.
  GridRead read(const CarbonSource& source, Period period);

 private:
  GridAccess access_;
  std::map<std::string, std::unique_ptr<Grid>> opened_;
};

/// `place` is what follows the colon in a resolved source.
std::unique_ptr<Grid> open_gb(const std::string& place, const GridAccess& access);
std::unique_ptr<Grid> open_electricity_maps(const std::string& place, const GridAccess& access);
std::unique_ptr<Grid> open_intensity_file(const std::string& place, const std::string& zone);

/// Checks the whole file.
CarbonSource resolve_intensity_file(const std::string& place, const std::string& zone);

}  // namespace wattmark
