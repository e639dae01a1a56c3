// The emissions.csv that CodeCarbon appends a row to, at the end of a run and at each flush().

#include <map>

#include "formats/pattern.hpp"
#include "formats/tool_output.hpp"
#include "model/error.hpp"
#include "text/csv.hpp"
#include "text/dates.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr std::string_view kEnergyColumn = "energy_consumed";
constexpr std::string_view kHeader = R"((?i)(^|[,;\t|]) *"? *energy_consumed *"? *([,;\t|]|$))";
constexpr int kMostGpusOfRow = 64;

class EmissionsRow {
 public:
  /// Throws if the cells do not fit the columns.
  EmissionsRow(const std::vector<std::string>& columns, std::vector<std::string_view> cells,
               DecimalMark mark)
      : mark_(mark) {
    const auto place_of = [&](std::string_view name) -> size_t {
      return std::ranges::find(columns, name) - columns.begin();
    };
    // Some releases drop a row's empty cells when they append it, and a spreadsheet then adds as
    // many at its end. They were all between the country and on_cloud, so the others can still be
    // placed.
    const size_t flag = place_of("on_cloud");
    const auto is_flag = [&](size_t at) {
      return at < cells.size() && (cells[at] == "N" || cells[at] == "Y");
    };
    const bool is_shifted =
        flag < columns.size() && !is_flag(flag) && (is_in("N", cells) || is_in("Y", cells));
    while ((is_shifted || cells.size() > columns.size()) && cells.back().empty()) cells.pop_back();
    if (cells.size() > columns.size()) throw Error("has more cells than the header");
    const size_t missing = columns.size() - cells.size();
    const size_t first_lost = missing > 0 ? place_of("country_iso_code") : columns.size();
    if (missing > 0 && (flag < first_lost + missing || !is_flag(flag - missing)))
      throw Error("is cut short");
    for (size_t i = 0; i < cells.size(); ++i) {
      const std::string text = replace_all(cells[i], "\"\"", "\"");
      if (i < first_lost) {
        cells_[columns[i]] = text;
      } else if (i + missing >= flag) {
        cells_[columns[i + missing]] = text;
      } else if (find_in(text, R"(\A\d+ x )")) {
        cells_["gpu_model"] = text;
      }
    }
  }

  bool has_column(const std::string& name) const { return cells_.contains(name); }
  std::string text(const std::string& name) const {
    return has_column(name) ? cells_.at(name) : "";
  }

  /// Nothing for an empty cell. Throws on one that is no number, or is negative.
  std::optional<double> number(const std::string& name) const {
    const std::string cell = text(name);
    if (cell.empty()) return std::nullopt;
    std::optional<double> value = parse_written_number(cell, mark_);
    if (!value) value = parse_number(replace_all(cell, ",", "."));
    if (!value || *value < 0 || *value > 1e15)
      throw Error("has '{}' for {}", cell.substr(0, 40), name);
    return value;
  }

 private:
  std::map<std::string, std::string> cells_;
  DecimalMark mark_;
};

/// From "2 x Tesla T4", or for a mixture "1 x Tesla T41 x Tesla P4", which has no separator.
std::vector<GpuFacts> gpus_of(const EmissionsRow& row) {
  const std::string models = row.text("gpu_model");
  std::vector<GpuFacts> gpus;
  const auto add = [&](double count, const std::string& name) {
    for (int i = 0; i < count && gpus.size() < kMostGpusOfRow; ++i)
      gpus.push_back({.index = static_cast<int>(gpus.size()), .name = name});
  };
  const Match first = find_in(models, R"(\A(\d{1,2}) x (.+))");
  if (!first) {
    // A model that is a number has come from another column.
    if (!parse_number(models)) add(row.number("gpu_count").value_or(0), models);
    return gpus;
  }
  std::string rest = first.text(2);
  int count = parse_count(first.text(1)).value_or(0);
  for (size_t at = 0;
       (at = rest.find(" x ")) != std::string::npos && at > 0 && is_digit(rest[at - 1]);) {
    add(std::exchange(count, rest[at - 1] - '0'), rest.substr(0, at - 1));
    rest.erase(0, at + 3);
  }
  add(count, rest);
  // It is lower if only some of the machine's GPUs were tracked.
  if (const std::optional<double> tracked = row.number("gpu_count"))
    gpus.resize(std::min(gpus.size(), static_cast<size_t>(*tracked)));
  return gpus;
}

ToolResult result_of(const EmissionsRow& row, DateOrder order) {
  const std::optional<double> duration = row.number("duration");
  const std::optional<double> energy = row.number(std::string(kEnergyColumn));
  if (!duration || !energy) throw Error("has no duration, or no {}", kEnergyColumn);
  // CodeCarbon multiplies every energy by the PUE, and we multiply only the carbon.
  const double pue = row.number("pue").value_or(1);
  if (pue < 1 || pue > 10) throw Error("has a PUE of {}", pue);
  const double joules = kKilowattHour.value / pue;
  ToolResult result{.name = row.text("project_name"), .gpus = gpus_of(row)};
  result.add_headline(metric::kWallTime, duration);
  result.add(metric::kEnergy, energy, joules);
  result.add(metric::kCarbon, row.number("emissions"), 1000);
  if (row.number("gpu_energy") > 0.0)
    result.add(metric::kGpuEnergy, row.number("gpu_energy"), joules);
  const std::optional<double> memory = row.number("ram_energy");
  if (const std::optional<double> cpu = row.number("cpu_energy"))
    result.add(metric::kCpuEnergy, *cpu + memory.value_or(0), joules);
  result.add(metric::kDramEnergy, memory, joules);
  // The time stamp is of the row's writing.
  if (const std::optional<Stamp> end = parse_stamp(row.text("timestamp"), order);
      end && !end->ambiguous) {
    const Seconds start = end->wall_clock - Seconds(*duration);
    if (end->offset) result.unix_start = start - *end->offset;
    if (!end->offset) result.local_start = start;
  } else {
    result.warn(
        code::kDateUnclear,
        strf("The date '{}' is unclear, so the run has none.", row.text("timestamp").substr(0, 40)),
        "Import the file as CodeCarbon wrote it.");
  }
  std::vector<std::string> place{row.text("region"), row.text("country_name")};
  std::erase(place, "");
  result.carbon = {.place = join(place, ", "), .pue = pue};
  // Before 2.0, each run was called an experiment.
  result.id = row.text(row.has_column("run_id") ? "run_id" : "experiment_id");
  result.host.cpu_model = row.text("cpu_model");
  result.described.tool.version = row.text("codecarbon_version");
  result.warn(code::kReportedEnergy,
              "These are CodeCarbon's own figures. It estimates the memory's energy, and often the "
              "CPU's, and does not say whether the run succeeded.");
  return result;
}

/// Day and month are in doubt only in a file that a spreadsheet has saved.
DateOrder date_order_in(std::string_view text) {
  for (const Match& date :
       Pattern(R"(^[^\n]{0,12}?\b(\d\d?[/.]\d\d?[/.]\d{2,4} [\d:]+))").all(text)) {
    const std::optional<Stamp> stamp = parse_stamp(date.text());
    if (stamp && stamp->implies != DateOrder::unknown) return stamp->implies;
  }
  return DateOrder::unknown;
}

class EmissionsFile {
 public:
  explicit EmissionsFile(std::string_view text)
      : order_(date_order_in(text)),
        // Some figure in kWh or kg is nearly always under 1.
        mark_(find_in(text, R"([";\t|]0,\d)") ? DecimalMark::comma : DecimalMark::point) {}

  /// Files that were joined have a header each.
  void add_line(std::string_view line, size_t number) {
    std::vector<std::string_view> cells;
    static const Pattern header{std::string(kHeader)};
    if (header.first(line)) {
      separator_ = guess_separator(line);
      split_cells(line, separator_, cells);
      columns_ = transformed(cells, lower_case);
      while (columns_.size() > 1 && columns_.back().empty()) columns_.pop_back();
      if (is_in("task_name", columns_))
        throw Error("it lists the tasks of one run. Import emissions.csv, which has their total");
      return;
    }
    if (columns_.empty() || trim(line).starts_with('#')) return;
    split_cells(line, separator_, cells);
    // Every run has a date, which a note or a row of totals lacks.
    const size_t date = std::ranges::find(columns_, "timestamp") - columns_.begin();
    const std::string_view telling =
        date < std::min(cells.size(), columns_.size()) ? cells[date] : line;
    if (std::ranges::none_of(telling, is_digit)) return;
    std::optional<ToolResult> result;
    try {
      result = result_of({columns_, cells, mark_}, order_);
    } catch (const Error& error) {
      output.left_out.push_back(strf("line {} {}", number, error.what()));
    }
    if (result) add(std::move(*result));
  }

  ToolOutput output;

 private:
  /// Each row of a run has all that it has used so far, so only its longest counts.
  void add(ToolResult result) {
    const auto [known, is_new] = places_.emplace(result.id, output.results.size());
    if (is_new || result.id.empty()) {
      output.add(std::move(result));
    } else if (ToolResult& earlier = output.results[known->second];
               result.metrics[0].value >= earlier.metrics[0].value) {
      earlier = std::move(result);
    }
  }

  DateOrder order_;
  DecimalMark mark_;
  char separator_ = ',';
  std::vector<std::string> columns_;
  std::map<std::string, size_t> places_;  ///< Of each run's result, by its id.
};

ToolOutput read_codecarbon(std::string_view text) {
  EmissionsFile file(text);
  CsvReader rows{LineReader(bytes_of(text))};
  while (const std::optional<std::string_view> row = rows.next())
    file.add_line(*row, rows.number());
  return std::move(file.output);
}

}  // namespace

const ToolReader kCodeCarbonReader{"CodeCarbon", kHeader, read_codecarbon};

}  // namespace wattmark
