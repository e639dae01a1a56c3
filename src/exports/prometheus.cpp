#include "exports/text_files.hpp"
#include "model/strf.hpp"

namespace wattmark {
namespace {

std::string labels_text(const Named<std::string>& labels) {
  std::string text;
  for (const auto& [name, value] : labels) {
    if (value.empty()) continue;
    text.append(text.empty() ? "" : ",").append(name).append("=\"");
    for (const char c : as_label(value)) {
      if (c == '"' || c == '\\' || c == '\n') text += '\\';
      text += c == '\n' ? 'n' : c;
    }
    text += '"';
  }
  return text;
}

class PrometheusOutlet : public Outlet {
 public:
  explicit PrometheusOutlet(Write replace) : replace_(std::move(replace)) {}

  void add(const Observation& observation) override {
    const std::string run =
        labels_text({observation.labels.begin(), observation.labels.begin() + 3});
    // Once a run has ended its readings go, or every scrape would take them for new ones.
    if (observation.is_result) readings_.erase(run);
    for (const Observation::Value& value : observation.values) {
      const SeriesValue series = as_series(observation, value);
      Named<std::string> labels = observation.labels;
      append(labels, series.labels);
      Families& families = observation.is_result ? results_ : readings_[run];
      Family& family = families[strf("wattmark_{}_{}", observation.scope, series.field)];
      family.help = observation.is_result
                        ? strf("The result {}, as the mean of the trials", value.metric)
                        : strf("The latest reading of {}", value.metric);
      if (!series.labels.empty()) family.help = "A figure whose name and unit are in its labels";
      family.samples[labels_text(labels)] = series.number;
    }
  }

  void flush() override {
    Families all = results_;
    for (const auto& [run, families] : readings_) {
      for (const auto& [name, family] : families) {
        all[name].help = family.help;
        all[name].samples.insert(family.samples.begin(), family.samples.end());
      }
    }
    std::string text;
    for (const auto& [name, family] : all) {
      text += strf("# HELP {0} {1}\n# TYPE {0} gauge\n", name, family.help);
      for (const auto& [labels, number] : family.samples)
        text += strf("{}{{{}}} {}\n", name, labels, number);
    }
    replace_(text);
  }

 private:
  struct Family {
    std::string help;
    std::map<std::string, double> samples;
  };
  using Families = std::map<std::string, Family>;

  Write replace_;
  Families results_;
  /// By run, which an observation's first three labels name.
  std::map<std::string, Families> readings_;
};

}  // namespace

std::unique_ptr<Outlet> make_prometheus_outlet(Write replace) {
  return std::make_unique<PrometheusOutlet>(std::move(replace));
}

}  // namespace wattmark
