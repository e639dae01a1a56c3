// The manual lists exactly what the tables in the code declare.

#include <gmock/gmock.h>

#include "diagnose/checks.hpp"
#include "formats/pattern.hpp"
#include "model/strf.hpp"
#include "support/locations.hpp"

namespace wattmark::test {
namespace {

using ::testing::UnorderedElementsAreArray;

std::string page(const char* name) {
  return read_file(Path(source_folder()) / "docs" / name, size_t{1} << 20);
}

std::vector<std::string> matches_in(const std::string& text, const char* row) {
  std::vector<std::string> found;
  for (const Match& match : Pattern(row).all(text)) found.push_back(match.text(1));
  return found;
}

TEST(Tables, EachMetricHasARowWithItsUnitAndDirection) {
  std::vector<std::string> declared;
  for (const MetricKind& kind : metric::kAll) {
    // One row stands for all of these.
    if (kind.name.starts_with("gpu_peak_")) continue;
    std::string unit(kind.name == metric::kEnergyCost.name ? "CURRENCY" : kind.unit);
    if (kind.over_trials == OverTrials::per_unit_of_work) unit += "/UNIT";
    constexpr std::array kDirections{"lower ", "higher ", ""};
    declared.push_back(strf("`{}` | {}{}| {}|", kind.name, unit, unit.empty() ? "" : " ",
                            kDirections.at(static_cast<size_t>(kind.better))));
  }
  EXPECT_THAT(
      matches_in(page("metrics.md"), R"(^\| (`[a-z0-9_]+` \|[^|\n]*\| (?:lower |higher |)\|) )"),
      UnorderedElementsAreArray(declared));
}

TEST(Tables, EachCodeHasARowWithAMeaningAndARemedy) {
  std::vector<std::string> declared;
  declared.reserve(code::kAll.size());
  for (const DiagnosticKind& kind : code::kAll)
    declared.push_back(
        strf("`{}` | {}", kind.code, kind.severity == Severity::note ? "Note: " : ""));
  const std::string text = page("warnings.md");
  EXPECT_THAT(matches_in(text.substr(0, text.find("## Checks that doctor")),
                         R"(^\| (`\w+` \| (?:Note: )?)[^|\n]+ \| [^|\n]+ \|$)"),
              UnorderedElementsAreArray(declared));
}

TEST(Tables, EachOfDoctorsChecksHasARow) {
  std::vector<std::string> declared{"expect_KEY"};
  for (const DiagnosticKind& kind : check::kAll) declared.emplace_back(kind.code);
  const std::string text = page("warnings.md");
  EXPECT_THAT(matches_in(text.substr(text.find("## Checks that doctor")), R"(^\| `(\w+)` \|)"),
              UnorderedElementsAreArray(declared));
}

}  // namespace
}  // namespace wattmark::test
