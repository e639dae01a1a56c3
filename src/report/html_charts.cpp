#include <cmath>

#include "model/strf.hpp"
#include "present/quantities.hpp"
#include "report/markup.hpp"
#include "text/json_writer.hpp"

namespace wattmark {
namespace {

constexpr size_t kColourCount = 8;

/// From zero to a round number, in about five steps.
struct Axis {
  explicit Axis(double most)
      : step(tick_step(most > 0 && most < 1e300 ? most : 1)),
        steps(static_cast<int>(std::ceil((most > 0 && most < 1e300 ? most : 1) / step))) {}
  double share(double value) const { return std::clamp(value / (step * steps), 0.0, 1.0); }

  double step;
  int steps;
};

/// Each series has its own shape too, so that colour is never the only difference.
std::string marker(size_t colour, double x, double y) {
  constexpr std::array kShapes{"m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0", "m-3.5-3.5h7v7h-7z",
                               "m0-5l4.5 8.5h-9z", "m0-5l5 5l-5 5l-5-5z", "m0 5l4.5-8.5h-9z"};
  return strf(R"(<path class="c{}" d="M{:.1f} {:.1f}{}"/>)", colour % kColourCount, x, y,
              kShapes.at(colour % kShapes.size()));
}

double rounded(double value, double digits) {
  if (value == 0) return 0;
  const double places = digits - 1 - std::floor(std::log10(std::abs(value)));
  const double scale = std::pow(10, std::max(places, 0.0));
  return std::round(value * scale) / scale;
}

/// The JSON that charts.js reads.
struct ChartJson : JsonWriter {
  ChartJson() : JsonWriter(0) {}

  /// Writes the key, so that the value can follow in the same statement.
  ChartJson& operator[](std::string_view name) {
    key(name);
    return *this;
  }

  /// An array with an object for each item, whose entries `write` gives.
  template <class Items, class Write>
  void objects(const Items& items, Write write) {
    open('[');
    for (const auto& item : items) {
      open('{');
      write(item);
      close('}');
    }
    close(']');
  }
};

void write_panel(const Panel& panel, ChartJson& json) {
  json["title"].text(printable(panel.title));
  json["unit"].text(printable(panel.unit));
  json["top"].number(panel.least_top);
  json["stepped"].truth(panel.is_stepped);
  json["limits"].objects(panel.limits, [&](const auto& limit) {
    json["label"].text(limit.first);
    json["value"].number(limit.second);
  });
  json["lines"].objects(panel.lines, [&](const Line& line) {
    json["label"].text(shortened(printable(line.label), 30));
    json["colour"].number(static_cast<double>(line.colour));
    json["x"].open('[');
    for (const Point& point : line.points) json.number(rounded(point.x, 6));
    json.close(']');
    json["y"].open('[');
    for (const Point& point : line.points) json.number(point.y ? rounded(*point.y, 4) : NAN);
    json.close(']');
  });
}

}  // namespace

double tick_step(double length) {
  const double rough = length / 5;
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  double step = decade * 10;
  for (const double multiple : {5, 2, 1}) {
    if (rough <= decade * multiple) step = decade * multiple;
  }
  return step;
}

std::string html_of(const Bars& bars) {
  const Axis axis(bars.top());
  const auto at = [&](double value) { return axis.share(value) * 100; };
  std::string html = "<figure class=\"bars\">\n";
  for (const Bars::Bar& bar : bars.bars) {
    std::string whisker;
    if (const std::optional<Interval>& ends = bar.interval) {
      whisker = strf(R"(<i class="whisker" style="left:{:.2f}%;width:{:.2f}%"></i>)",
                     at((*ends)[0]), at((*ends)[1]) - at((*ends)[0]));
    }
    html += strf(R"(<span>{} ({} is better)</span><div class="track">)"
                 R"(<i class="bar c{}" style="width:{:.2f}%"></i>)"
                 R"(<i class="one" style="left:{:.2f}%"></i>{}</div><b>{}</b>)"
                 "\n",
                 as_markup(bar.label), bar.better == Better::higher ? "higher" : "lower",
                 bar.colour % kColourCount, at(bar.ratio), at(1), whisker, figures(bar.ratio));
  }
  html += R"(<span></span><div class="ticks">)";
  for (int i = 0; i <= axis.steps; ++i)
    html += strf(R"(<i style="left:{:.2f}%">{:g}</i>)", at(i * axis.step), i * axis.step);
  return strf(
      "{}</div><b></b>\n<figcaption>Ratio to {}, which is the dashed line. Whiskers are "
      "95% intervals.{}</figcaption></figure>\n",
      html, as_markup(bars.reference),
      bars.left_out > 0 ? strf(" The {} nearest to 1 are left out.", bars.left_out) : "");
}

std::string html_of(const Scatter& scatter) {
  constexpr double kLeft = 52;
  constexpr double kBottom = 220;
  constexpr double kWidth = 320;
  constexpr double kHeight = 208;
  Interval most{};
  for (const Line& line : scatter.panel.lines) {
    for (const Point& point : line.points)
      most = {std::max(most[0], point.x), std::max(most[1], point.y.value_or(0))};
  }
  const Axis across(most[0] * 1.05);
  const Axis up(most[1] * 1.05);
  std::string svg =
      strf(R"(<figure class="scatter"><svg viewBox="0 0 390 262" role="img" aria-label="{}">)",
           as_markup(scatter.panel.title));
  for (int i = 0; i <= across.steps; ++i) {
    svg += strf(
        R"(<path class="rule" d="M{0:.1f} {1}v-{2}"/><text x="{0:.1f}" y="{3}" text-anchor="middle">{4:g}</text>)",
        kLeft + kWidth * i / across.steps, kBottom, kHeight, kBottom + 16, i * across.step);
  }
  for (int i = 0; i <= up.steps; ++i) {
    svg += strf(
        R"(<path class="rule" d="M{0} {1:.1f}h{2}"/><text x="{3}" y="{1:.1f}" dy="4" text-anchor="end">{4:g}</text>)",
        kLeft, kBottom - kHeight * i / up.steps, kWidth, kLeft - 6, i * up.step);
  }
  svg += strf(
      R"svg(<text x="{}" y="256" text-anchor="middle">Time of a trial ({})</text>)svg"
      R"svg(<text transform="translate(12 {}) rotate(-90)" text-anchor="middle">Energy ({})</text>)svg",
      kLeft + kWidth / 2, as_markup(scatter.x_unit), kBottom - kHeight / 2,
      as_markup(scatter.panel.unit));
  std::string legend;
  for (const Line& line : scatter.panel.lines) {
    for (const Point& point : line.points) {
      svg += marker(line.colour, kLeft + kWidth * across.share(point.x),
                    kBottom - kHeight * up.share(point.y.value_or(0)));
    }
    legend += strf(R"(<span><svg viewBox="0 0 12 12">{}</svg>{}</span> )",
                   marker(line.colour, 6, 6), as_markup(line.label));
  }
  return strf("{}</svg>\n<figcaption>{}</figcaption></figure>\n", svg, legend);
}

std::string html_of(const Timelines& timelines) {
  constexpr std::array kBandNames{"slowed", "capped", "gap"};
  ChartJson json;
  json.open('{');
  json["unit"].text(timelines.x_unit);
  json["length"].number(timelines.length);
  json["seconds"].number(timelines.x_unit_size.value);
  json["gpus"].open('[');
  for (const std::string& gpu : timelines.gpus) json.text(gpu);
  json.close(']');
  json["phases"].objects(timelines.phases, [&](const auto& phase) {
    json["name"].text(shortened(printable(phase.first), 40));
    json["from"].number(rounded(phase.second[0], 6));
    json["to"].number(rounded(phase.second[1], 6));
  });
  json["bands"].objects(timelines.bands, [&](const Timelines::Band& band) {
    json["kind"].text(kBandNames.at(static_cast<size_t>(band.kind)));
    json["device"].text(printable(band.device));
    json["from"].number(rounded(band.extent[0], 6));
    json["to"].number(rounded(band.extent[1], 6));
  });
  json["marks"].objects(timelines.marks, [&](const Timelines::Mark& mark) {
    json["x"].number(rounded(mark.x, 6));
    json["label"].text(shortened(printable(mark.label), 40));
    json["fault"].truth(mark.is_fault);
  });
  json["panels"].objects(timelines.panels, [&](const Panel& panel) { write_panel(panel, json); });
  json.close('}');
  // With no '<', nothing in the data can end the element.
  std::string data;
  for (const char c : json.finish()) data += c == '<' ? std::string("\\u003c") : std::string(1, c);
  return strf(
      "<div class=\"timelines\"><script type=\"application/json\">{}</script>"
      "<noscript>The timelines need JavaScript.</noscript></div>\n",
      data);
}

}  // namespace wattmark
