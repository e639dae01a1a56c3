#include <cmath>

#include "model/strf.hpp"
#include "report/document.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr size_t kPanels = 6;
constexpr size_t kMostLines = 16;
/// More than these take a whole column of the picture.
constexpr size_t kBarsInPanel = 14;
constexpr size_t kMostMarks = 12;
/// Okabe and Ito's colours, with the yellow darkened for white paper.
constexpr std::array kColours{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                              "#e69f00", "#56b4e9", "#333333", "#9a8f00"};
constexpr std::array kPointTypes{7, 9, 11, 5};

/// gnuplot runs what is between backticks and expands @ before it reads a string, so everything but
/// letters and digits goes as an octal escape. One that starts with 0 takes four digits.
std::string quoted(std::string_view text, size_t width = 90) {
  std::string safe = "\"";
  for (const char c : shortened(printable(text), width)) {
    const auto byte = static_cast<unsigned char>(c);
    if (is_letter(c) || is_digit(c) || c == ' ') {
      safe += c;
    } else {
      safe += strf("\\{:0{}o}", byte, byte < 0100 ? 4 : 3);
    }
  }
  return safe + '"';
}

const char* colour_of(size_t index) {
  return kColours.at(index % kColours.size());
}

std::string plot(const Panel& panel, const std::string& x_label, bool is_scatter) {
  std::vector<std::string> parts;
  std::string data;
  for (size_t i = 0; i < std::min(panel.lines.size(), kMostLines); ++i) {
    const Line& line = panel.lines[i];
    const std::string with =
        is_scatter || line.points.size() == 1
            ? strf("points pt {}", kPointTypes.at(line.colour % kPointTypes.size()))
            : strf("{} lw 1.5 dt {}", panel.is_stepped ? "steps" : "lines",
                   1 + line.colour / kColours.size() % 4);
    parts.push_back(strf("'-' with {} lc rgb '{}' title {}", with, colour_of(line.colour),
                         quoted(line.label, 24)));
    for (const Point& point : line.points)
      data += point.y ? strf("{} {}\n", point.x, *point.y) : "\n";
    data += "e\n";
  }
  double top = panel.least_top;
  double bottom = 0;
  for (const auto& [label, value] : panel.limits) {
    parts.push_back(strf("{:e} with lines dt 2 lc rgb '#555555' title {}", value, quoted(label)));
    top = std::max(top, value);
  }
  for (const Line& line : panel.lines) {
    for (const Point& point : line.points) {
      top = std::max(top, point.y.value_or(0));
      bottom = std::min(bottom, point.y.value_or(0));
    }
  }
  return strf("set title {}\nset xlabel {}\nset ylabel {}\nset yrange [{:e}:{:e}]\nplot {}\n{}",
              quoted(panel.title), quoted(x_label), quoted(panel.unit), bottom * 1.1,
              top > bottom ? top * 1.1 : 1, join(parts, ", "), data);
}

std::string bars_panel(const Bars& chart) {
  const size_t count = chart.bars.size();
  std::vector<std::string> ticks;
  std::string script;
  std::string whiskers;
  for (size_t i = 0; i < count; ++i) {
    const Bars::Bar& bar = chart.bars[i];
    ticks.push_back(strf("{} {}", quoted(bar.label, 30), i));
    script +=
        strf("set object rect from 0,{0}-0.35 to {1:e},{0}+0.35 fc rgb '{2}' fs solid noborder\n",
             i, bar.ratio, colour_of(bar.colour));
    const Interval extent = bar.interval.value_or(Interval{bar.ratio, bar.ratio});
    whiskers += strf("{} {} {} {}\n", bar.ratio, i, extent[0], extent[1]);
  }
  return strf(
      "{}set title 'Ratios, with 95% intervals'\nset xlabel {}\nunset ylabel\n"
      "set xrange [0:{:e}]\nset yrange [{}-0.5:-0.5]\nset ytics ({}) font ',{}'\n"
      "set arrow from 1, graph 0 to 1, graph 1 nohead dt 2 front\n"
      "plot '-' with xerrorbars pt 0 lc rgb 'black' notitle\n{}e\n",
      script, quoted("Ratio to " + chart.reference, 50), chart.top(), count, join(ticks, ", "),
      count > 40 ? 9 : 11, whiskers);
}

/// A picture has no table to look a dot's number up in, so it gets its name. The last layers matter
/// most, and a name that would overprint another is left out.
std::string names_of_dots(const Plot& chart, bool is_large) {
  const Interval room = is_large ? Interval{0.17, 0.022} : Interval{0.3, 0.06};
  const Interval across = chart.x_extent();
  const Interval up = chart.y_extent();
  std::vector<const Plot::Dot*> named;
  std::string script;
  for (auto layer = chart.layers.rbegin(); layer != chart.layers.rend(); ++layer) {
    for (const Plot::Dot& dot : layer->dots) {
      const auto is_near = [&](const Plot::Dot* other) {
        return std::abs(other->x - dot.x) < room[0] * (across[1] - across[0]) &&
               std::abs(other->y - dot.y) < room[1] * (up[1] - up[0]);
      };
      if (dot.label.empty() || std::ranges::any_of(named, is_near)) continue;
      named.push_back(&dot);
      const bool is_at_right = across[1] - dot.x < room[0] * (across[1] - across[0]);
      script += strf("set label {} at {:e},{:e} {},0.6 font ',9' front\n",
                     quoted(dot.tip.substr(0, dot.tip.rfind(": ")), 30), dot.x, dot.y,
                     is_at_right ? "right offset -0.8" : "left offset 0.8");
    }
  }
  return script;
}

std::string plot_panel(const Plot& chart, bool is_large) {
  constexpr std::array kStyles{"points pt 7 ps 1.1", "points pt 6 ps 2.8 lw 2", "lines lw 2.5",
                               "boxes fs solid noborder"};
  const Interval across = chart.x_extent();
  const Interval up = chart.y_extent();
  std::string script = strf(
      "set title {}\nset xlabel {}\nset ylabel {}\nset xrange [{:e}:{:e}]\nset yrange "
      "[{:e}:{:e}]\nset boxwidth 0.8\n",
      quoted(chart.title), quoted(chart.x_label), quoted(chart.y_label, 50), across[0], across[1],
      up[0], up[1]);
  const auto ticks = transformed(chart.x_names, [](const auto& each) {
    return strf("{} {:e}", quoted(each.first), each.second);
  });
  if (!ticks.empty()) script += strf("set xtics ({})\n", join(ticks, ", "));
  for (const auto& [label, x] : chart.marks) {
    script += strf(
        "set arrow from {0:e}, graph 0 to {0:e}, graph 1 nohead dt 2\n"
        "set label {1} at {0:e}, graph 0.96 offset 0.6,0 front\n",
        x, quoted(label));
  }
  std::vector<std::string> parts;
  std::string data;
  for (const Plot::Layer& layer : chart.layers) {
    parts.push_back(strf("'-' with {} lc rgb '{}' title {}",
                         kStyles.at(static_cast<size_t>(layer.shape)), colour_of(layer.colour),
                         quoted(layer.label, 36)));
    for (const Plot::Dot& dot : layer.dots) {
      data += strf("{} {}\n", dot.x, dot.y);
      const auto whisker = [&](const Interval& xs, const Interval& ys) {
        script += strf("set arrow from {:e},{:e} to {:e},{:e} nohead lc rgb '#999999'\n",
                       std::max(xs[0], across[0]), std::max(ys[0], up[0]),
                       std::min(xs[1], across[1]), std::min(ys[1], up[1]));
      };
      if (dot.x_range) whisker(*dot.x_range, {dot.y, dot.y});
      if (dot.y_range) whisker({dot.x, dot.x}, *dot.y_range);
    }
    data += "e\n";
  }
  return strf("{}{}plot {}\n{}", script, names_of_dots(chart, is_large), join(parts, ", "), data);
}

std::string overlays(const Timelines& timelines) {
  constexpr std::array kBandColours{"#f6d5bf", "#fbeccc", "#dddddd"};
  std::string script;
  for (const Timelines::Band& band : timelines.bands) {
    script += strf(
        "set object rect from {:e}, graph 0 to {:e}, graph 1 fc rgb '{}' fs solid noborder "
        "behind\n",
        band.extent[0], band.extent[1], kBandColours.at(static_cast<size_t>(band.kind)));
  }
  std::vector<Timelines::Mark> marks = timelines.marks;
  for (const auto& [name, extent] : timelines.phases) {
    if (marks.empty() || marks.back().label != name) marks.push_back({extent[0], name});
  }
  for (const Timelines::Mark& mark : marks) {
    if (!mark.is_fault && marks.size() > kMostMarks) continue;
    script += strf(
        "set arrow from {0:e}, graph 0 to {0:e}, graph 1 nohead dt 3 lc rgb '{1}'\n"
        "set label {2} at {0:e}, graph 0.02 rotate left offset 0.8,0 font ',8' tc rgb '{1}' "
        "front\n",
        mark.x, mark.is_fault ? "#b00020" : "#555555", quoted(mark.label, 20));
  }
  return script;
}

/// One panel of each title, with the lines of every run on the longest one's time axis.
Timelines merged(const std::vector<const Timelines*>& runs) {
  if (runs.size() == 1) return *runs[0];
  const Timelines& longest = **std::ranges::max_element(
      runs, {}, [](const Timelines* run) { return run->x_unit_size.value * run->length; });
  Timelines all{"", longest.x_unit, longest.x_unit_size, longest.length};
  for (size_t i = 0; i < runs.size(); ++i) {
    for (const Panel& panel : runs[i]->panels) {
      auto same = std::ranges::find_if(all.panels, [&](const Panel& each) {
        return each.title == panel.title && each.unit == panel.unit;
      });
      if (same == all.panels.end())
        same = all.panels.insert(same, {panel.title, panel.unit, {}, {}, panel.is_stepped});
      Line& line = same->lines.emplace_back(panel.lines[0]);
      line.label = strf("{}, {}", shortened(runs[i]->name, 16), line.label);
      line.colour = i;
      for (Point& point : line.points) point.x *= runs[i]->x_unit_size / longest.x_unit_size;
    }
  }
  return all;
}

struct Chart {
  std::string title;
  std::string script;
  bool is_tall = false;
};

class Picture {
 public:
  explicit Picture(const Document& document) : document_(document) {
    const bool is_large = std::ranges::none_of(document.blocks, [](const Block& block) {
      return std::holds_alternative<Timelines>(block);
    });
    std::vector<const Timelines*> runs;
    for (const Block& block : document.blocks) {
      if (const auto* timelines = std::get_if<Timelines>(&block)) runs.push_back(timelines);
      if (const auto* plot = std::get_if<Plot>(&block))
        charts_.push_back({plot->title, plot_panel(*plot, is_large)});
      if (const auto* bars = std::get_if<Bars>(&block)) add(*bars);
      if (const auto* scatter = std::get_if<Scatter>(&block);
          scatter != nullptr && runs.size() != 1)
        add(scatter->panel, "set xrange [0:*]\n", strf("Time of a trial ({})", scatter->x_unit),
            true);
    }
    has_timelines_ = !runs.empty();
    if (has_timelines_) {
      const Timelines all = merged(runs);
      for (const Panel& panel : all.panels)
        add(panel, strf("set xrange [0:{:e}]\n{}", all.length, overlays(all)),
            strf("Time ({})", all.x_unit), false);
    }
    if (document.charts_left_out > 0)
      left_out_.push_back(strf("the charts of {} more runs or series", document.charts_left_out));
    fit_charts();
  }

  std::string script() const {
    constexpr double kTop = 0.9;
    constexpr double kBottom = 0.025;
    const bool is_stacked = !has_timelines_ && !charts_.empty() && charts_.size() <= 2;
    const size_t columns = is_stacked ? 1 : 2;
    const size_t rows = is_stacked ? charts_.size() : kPanels / 2;
    const double height = (kTop - kBottom) / static_cast<double>(rows);
    const bool has_tall = !is_stacked && charts_[0].is_tall;
    std::string script =
        "set encoding utf8\nset terminal pngcairo size 1600,1350 noenhanced font 'sans,11'\n"
        "set multiplot\nset grid lc rgb '#cccccc'\nset key outside right top font ',9' samplen "
        "2\n" +
        captions();
    for (size_t i = 0; i < charts_.size(); ++i) {
      const size_t column = has_tall ? std::min<size_t>(i, 1) : i % columns;
      const size_t last_row = has_tall ? (i + rows - 1) % rows : i / columns;
      script += strf(
          "set origin {},{}\nset size {},{}\n{}"
          "unset object; unset arrow; unset label; set xtics autofreq; set ytics autofreq font "
          "',11'\n",
          0.5 * static_cast<double>(column), kTop - height * static_cast<double>(last_row + 1),
          1 / static_cast<double>(columns), has_tall && i == 0 ? kTop - kBottom : height,
          charts_[i].script);
    }
    return script + "unset multiplot\n";
  }

 private:
  void add(const Bars& bars) {
    charts_.insert(charts_.begin(), {"ratios", bars_panel(bars), bars.bars.size() > kBarsInPanel});
    if (bars.left_out > 0) left_out_.push_back(strf("the {} ratios nearest to 1", bars.left_out));
  }

  void add(const Panel& panel, const std::string& setup, const std::string& x_label,
           bool is_scatter) {
    charts_.push_back({panel.title, setup + plot(panel, x_label, is_scatter)});
    if (panel.lines.size() > kMostLines)
      left_out_.push_back(strf("{} lines of {}", panel.lines.size() - kMostLines, panel.title));
  }

  void fit_charts() {
    if (!has_timelines_ && !charts_.empty() && charts_.size() <= 2) return;
    const size_t room = !charts_.empty() && charts_[0].is_tall ? kPanels / 2 + 1 : kPanels;
    for (size_t i = room; i < charts_.size(); ++i) {
      if (!is_in(charts_[i].title, left_out_)) left_out_.push_back(charts_[i].title);
    }
    charts_.resize(room,
                   {"",
                    "unset title; unset xlabel; unset ylabel; unset tics\n"
                    "set label 'No further readings' at graph 0.5,0.5 center tc rgb '#555555'\n"
                    "plot [0:1][0:1] -1 notitle\n"});
  }

  /// The title and the verdicts above the charts, and what is left out below them.
  std::string captions() const {
    constexpr size_t kLineLength = 150;
    constexpr size_t kMostCaptionLines = 4;
    const auto caption = [](const std::string& text, double height, int points) {
      return strf("set label {} at screen 0.5,{} center font ',{}'\n",
                  quoted(text, kLineLength + 40), height, points);
    };
    std::vector<std::string> lines;
    for (const Block& block : document_.blocks) {
      const auto* paragraph = std::get_if<Paragraph>(&block);
      if (paragraph == nullptr || !(paragraph->is_verdict || paragraph->is_headline)) continue;
      append(lines, wrapped(printable(paragraph->label + (paragraph->label.empty() ? "" : ": ") +
                                      paragraph->text),
                            kLineLength));
    }
    if (lines.size() > kMostCaptionLines) lines[kMostCaptionLines - 1] += " ...";
    std::string script = caption(shortened(printable(document_.title), 110), 0.982, 15);
    for (size_t i = 0; i < std::min(lines.size(), kMostCaptionLines); ++i)
      script += caption(lines[i], 0.958 - 0.016 * static_cast<double>(i), 12);
    if (!left_out_.empty())
      script += caption(strf("Left out of this picture: {}.", join(left_out_, "; ")), 0.012, 10);
    return script;
  }

  const Document& document_;
  std::vector<Chart> charts_;
  std::vector<std::string> left_out_;
  bool has_timelines_ = false;
};

}  // namespace

std::string to_gnuplot(const Document& document) {
  return Picture(document).script();
}

}  // namespace wattmark
