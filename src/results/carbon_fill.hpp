// Recomputes the carbon of stored runs. Each fill adds a file, so earlier figures are kept.
#pragma once

#include <optional>

#include "grid/grid.hpp"
#include "model/summary.hpp"
#include "store/run_folder.hpp"

namespace wattmark {

/// A setting that is not given keeps the run's value.
struct FillRequest {
  std::optional<CarbonSource> source;
  std::optional<CarbonSource> source_if_none;  ///< For a run whose user named none.
  std::optional<double> pue;
  Costing costing;
  GridAccess access;
};

struct Filled {
  enum class Outcome { changed, unchanged, refused };

  Summary summary;
  Outcome outcome = Outcome::unchanged;
  std::string reason;  ///< Why it was refused, or is still incomplete.
};

/// The time for which a run needs slots. Nothing if it has no energy, or no date.
std::optional<Period> period_to_charge(const Summary& run);

class CarbonFiller {
 public:
  explicit CarbonFiller(FillRequest request)
      : request_(std::move(request)), grids_(request_.access) {}

  /// Throws if the run or its source's file cannot be read, or the run cannot be written to.
  Filled fill(const RunFolder& run);

 private:
  FillRequest request_;
  Grids grids_;
};

}  // namespace wattmark
