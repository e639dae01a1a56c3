#include "report/load_curve.hpp"

#include "model/serving.hpp"
#include "model/strf.hpp"
#include "present/quantities.hpp"
#include "report/scales.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

Table::Cell verdict_on_load(const RankedSetting& setting, const LoadCurve& curve, bool is_highest) {
  if (setting.status == Status::skipped) return {"not run", Tone::faint};
  if (!setting.speed) return {"failed", Tone::bad};
  if (!setting.missed.empty()) return {"no: " + join(setting.missed, ", "), Tone::warning};
  if (curve.limits.empty()) return "";
  return {is_highest ? "yes, the highest" : "yes", Tone::good};
}

void add_load_plot(const SettingRanking& ranking, const LoadCurve& curve, const MetricKind& latency,
                   const std::string& words, Document& page) {
  using Shape = Plot::Layer::Shape;
  const bool has_energy = ranking.least_energy.has_value();
  const auto cost_of = [&](const RankedSetting& each) {
    return has_energy ? each.energy : each.speed;
  };
  std::vector<size_t> drawn = curve.order;
  std::erase_if(drawn, [&](size_t i) {
    return ranking.settings[i].results[latency.name] == nullptr || !cost_of(ranking.settings[i]);
  });
  if (drawn.size() < 2) return;
  Metric longest;
  Metric most;
  for (const size_t i : drawn) {
    longest =
        std::ranges::max(longest, *ranking.settings[i].results[latency.name], {}, &Metric::value);
    most = std::ranges::max(most, cost_of(ranking.settings[i]).value_or(most), {}, &Metric::value);
  }
  const Scale across = scale_for(longest.value, longest.unit);
  const Scale up = scale_for(most.value, most.unit);
  Plot::Layer line{Shape::line, 0};
  Plot::Layer met{Shape::dots, 0, curve.limits.empty() ? "" : "meets the limits"};
  Plot::Layer missed{Shape::dots, 6, "does not"};
  Plot::Layer highest{Shape::rings, 1, "highest load that meets them"};
  for (const size_t i : drawn) {
    const RankedSetting& setting = ranking.settings[i];
    const Metric& time = *setting.results[latency.name];
    const Metric cost = cost_of(setting).value_or(Metric());
    const Plot::Dot dot{
        time.value / across.size,
        cost.value / up.size,
        strf("{}: {}, {}", setting.label, brief(&time), brief(&cost)),
        join(transformed(setting.parameters, &Combination::value_type::second), ", "),
        scaled(time.interval, across),
        scaled(cost.interval, up)};
    if (setting.parameters.size() == 1) line.dots.push_back({dot.x, dot.y});
    if (curve.highest == i) highest.dots.push_back({dot.x, dot.y});
    (setting.missed.empty() || curve.limits.empty() ? met : missed).dots.push_back(dot);
  }
  Plot plot{
      strf("{} against {}, by {}", words, has_energy ? "energy" : "throughput", curve.parameter),
      axis_label(std::string(latency.name), across),
      axis_label(has_energy ? ranking.energy_metric : ranking.speed_metric, up),
      {line, met, missed, highest}};
  std::erase_if(plot.layers, [](const Plot::Layer& layer) { return layer.dots.empty(); });
  // A limit far beyond every dot would squeeze them together.
  if (const double* limit = find(curve.limits, latency.name);
      limit != nullptr && *limit < 3 * longest.value)
    plot.marks.emplace_back("limit", *limit / across.size);
  page.add(std::move(plot));
}

}  // namespace

Table load_table(const SettingRanking& ranking, const LoadCurve& curve, const Style& style) {
  using Kind = Table::Kind;
  using namespace serving;
  std::vector<Table::Column> columns;
  for (const auto& each : ranking.settings[0].parameters)
    columns.push_back({printable(each.first), Kind::text});
  append(columns, {{"Throughput", Kind::number, 8},
                   {"Goodput", Kind::number, 2},
                   {"ttft_p99", Kind::number, 7},
                   {"tpot_p99", Kind::number, 6},
                   {"latency_p99", Kind::number, 1},
                   {"Energy", Kind::number, 9},
                   {"Meets limits", Kind::whole_text}});
  Table table(columns);
  for (const size_t i : curve.order) {
    const RankedSetting& setting = ranking.settings[i];
    const auto cell = [&](const MetricKind& kind) {
      const Metric* figure = setting.results[kind.name];
      return figure != nullptr ? Table::Cell(figure) : Table::Cell("");
    };
    std::vector<Table::Cell> row;
    for (const auto& each : setting.parameters)
      row.emplace_back(shortened(printable(each.second), 60));
    const Metric* throughput = setting.results[kOutputThroughput.name];
    append(row, {throughput != nullptr ? Table::Cell(*throughput, style) : "", cell(kGoodput),
                 cell(kTtftP99), cell(kTpotP99), cell(kLatencyP99),
                 setting.energy ? Table::Cell(&*setting.energy) : "",
                 verdict_on_load(setting, curve, curve.highest == i)});
    table.add(std::move(row));
  }
  return table;
}

Paragraph limits_paragraph(const LoadCurve& curve) {
  const auto in_words = [](const auto& limit) {
    return strf("{} within {}", limit.first, exact_quantity(limit.second, "s"));
  };
  return {Tone::faint, "Limits",
          join(transformed(curve.limits, in_words), " and ") +
              ", in every trial. The figures are means."};
}

void add_load_plots(const SettingRanking& ranking, const LoadCurve& curve, Document& page) {
  add_load_plot(ranking, curve, serving::kTtftP99, "Time to the first token", page);
  add_load_plot(ranking, curve, serving::kTpotP99, "Time for each later token", page);
}

}  // namespace wattmark
