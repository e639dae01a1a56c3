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
  /// Someone has asked and is waiting: a busy service gets a second try, and a reply that fell
  /// short is asked for again however fresh it is.
  bool insists = false;
};

/// An object serves one occasion. It asks nothing twice, and gives up on a service that is down.
class Grid {
 public:
  virtual ~Grid() = default;

  /// The slots that overlap the period, in order, and why any are missing. Never throws.
  /// `ahead` adds later ones if they come in the same replies.
  GridRead read(Period period, Seconds ahead = Seconds(0));

  /// How long a service has asked to be left alone.
  virtual std::optional<Seconds> retry_after() const { return std::nullopt; }

 protected:
  /// Adds what it can to `slots`, and says why it could not add more.
  virtual std::string fetch(Period period, SlotTable& slots) = 0;
  virtual std::vector<std::string> notes(Period /*period*/) const { return {}; }
};

/// For a source that varies. Contacts nobody. Throws if it is a file that cannot be read.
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
