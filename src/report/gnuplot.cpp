#include "model/strf.hpp"
#include "report/document.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr size_t kPanels = 6;
constexpr size_t kMostLines = 16;
constexpr size_t kMostPlottedBars = 14;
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
  const size_t count = std::min(chart.bars.size(), kMostPlottedBars);
  std::vector<std::string> ticks;
  std::string script;
  std::string whiskers;
  for (size_t i = 0; i < count; ++i) {
    const Bars::Bar& bar = chart.bars[i];
    ticks.push_back(strf("{} {}", quoted(bar.label, 30), i));
    script +=
        strf("set object rect from 0,{0}-0.35 to {1:e},{0}+0.35 fc rgb '{2}' fs solid noborder\n",
             i, bar.ratio, colour_of(bar.side));
    const Interval extent = bar.interval.value_or(Interval{bar.ratio, bar.ratio});
    whiskers += strf("{} {} {} {}\n", bar.ratio, i, extent[0], extent[1]);
  }
  return strf(
      "{}set title 'Ratios, with 95% intervals'\nset xlabel {}\nunset ylabel\n"
      "set xrange [0:{:e}]\nset yrange [{}-0.5:-0.5]\nset ytics ({})\n"
      "set arrow from 1, graph 0 to 1, graph 1 nohead dt 2 front\n"
      "plot '-' with xerrorbars pt 0 lc rgb 'black' notitle\n{}e\n",
      script, quoted("Ratio to " + chart.reference, 50), chart.top(), count, join(ticks, ", "),
      whiskers);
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

}  // namespace

std::string to_gnuplot(const Document& document) {
  std::vector<std::string> panels;
  std::vector<const Timelines*> runs;
  for (const Block& block : document.blocks) {
    if (const auto* timelines = std::get_if<Timelines>(&block)) runs.push_back(timelines);
    if (const auto* bars = std::get_if<Bars>(&block)) panels.push_back(bars_panel(*bars));
    if (const auto* scatter = std::get_if<Scatter>(&block); scatter != nullptr && runs.size() != 1)
      panels.push_back("set xrange [0:*]\n" +
                       plot(scatter->panel, strf("Time of a trial ({})", scatter->x_unit), true));
  }
  if (!runs.empty()) {
    const Timelines all = merged(runs);
    for (const Panel& panel : all.panels) {
      panels.push_back(strf("set xrange [0:{:e}]\n{}", all.length, overlays(all)) +
                       plot(panel, strf("Time ({})", all.x_unit), false));
    }
  }
  panels.resize(kPanels,
                "unset title; unset xlabel; unset ylabel; unset tics\n"
                "set label 'No further readings' at graph 0.5,0.5 center tc rgb '#555555'\n"
                "plot [0:1][0:1] -1 notitle\n");
  std::string script = strf(
      "set encoding utf8\nset terminal pngcairo size 1600,1350 noenhanced font 'sans,11'\n"
      "set multiplot layout 3,2 title {} font 'sans,15'\nset grid lc rgb '#cccccc'\n"
      "set key outside right top font ',9' samplen 2\n",
      quoted(document.title));
  for (const std::string& panel : panels)
    script += panel + "unset object; unset arrow; unset label; set ytics autofreq\n";
  return script + "unset multiplot\n";
}

}  // namespace wattmark
