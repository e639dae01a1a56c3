#include "exports/text_files.hpp"
#include "model/strf.hpp"
#include "text/dates.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr std::array kLabels{"host", "name",  "run",    "gpu",    "uuid",
                             "zone", "phase", "source", "partial"};

class CsvOutlet : public Outlet {
 public:
  explicit CsvOutlet(Write append)
      : append_(std::move(append)),
        rows_(strf("time,scope,{},metric,value,unit\n",
                   join({kLabels.begin(), kLabels.end()}, ","))) {}

  void add(const Observation& observation) override {
    std::string start = strf("{},{}", iso_8601(observation.unix_time), observation.scope);
    for (const char* name : kLabels) {
      const std::string* label = find(observation.labels, name);
      start.append(",").append(label != nullptr ? csv_cell(*label) : "");
    }
    for (const Observation::Value& value : observation.values)
      rows_ +=
          strf("{},{},{},{}\n", start, csv_cell(value.metric), value.number, csv_cell(value.unit));
    if (rows_.size() > (size_t{256} << 10)) flush();
  }

  void flush() override { append_(std::exchange(rows_, {})); }

 private:
  Write append_;
  std::string rows_;
};

}  // namespace

std::string csv_cell(std::string_view text) {
  std::string plain = as_label(text);
  // A spreadsheet reads these as a formula, even in quotes. A negative number is none.
  if (trim(plain).find_first_of("=+-@") == 0 && !(plain[0] == '-' && parse_number(plain)))
    plain = strf("'{}", plain);
  if (plain.find_first_of(",;\"\n") == std::string::npos) return plain;
  std::string quoted = "\"";
  for (const char c : plain) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::unique_ptr<Outlet> make_csv_outlet(Write append) {
  return std::make_unique<CsvOutlet>(std::move(append));
}

}  // namespace wattmark
