// A Plot as SVG. Places are percentages, so it fills any width while its text keeps its size.

#include <cmath>

#include "model/strf.hpp"
#include "report/markup.hpp"

namespace wattmark {
namespace {

using Shape = Plot::Layer::Shape;

class PlotDrawing {
 public:
  explicit PlotDrawing(const Plot& plot)
      : plot_(plot), across_(plot.x_extent()), up_(plot.y_extent()) {}

  std::string html() const {
    std::string svg = axes();
    std::string key;
    for (const auto& [label, x] : plot_.marks) svg += mark(label, x);
    for (const Plot::Layer& layer : plot_.layers) {
      svg += strf(R"(<g class="c{}">{}</g>)", layer.colour, drawn(layer)) + '\n';
      if (!layer.label.empty())
        key += strf(R"(<span><i class="c{} {}"></i>{}</span> )", layer.colour,
                    class_of(layer.shape), as_markup(layer.label));
    }
    return strf(R"(<figure class="plot"><div>{1}</div><svg role="img" aria-label="{0}">{2}</svg>)"
                R"(<div class="across">{3}</div><figcaption class="key">{4}</figcaption></figure>)"
                "\n",
                as_markup(plot_.title), as_markup(plot_.y_label), svg, as_markup(plot_.x_label),
                key);
  }

 private:
  static const char* class_of(Shape shape) {
    return std::array{"dot", "ring", "line", "column"}.at(static_cast<size_t>(shape));
  }
  static double percent(double value, const Interval& extent) {
    return 100 * std::clamp((value - extent[0]) / (extent[1] - extent[0]), 0.0, 1.0);
  }
  double left(double x) const { return percent(x, across_); }
  double top(double y) const { return 100 - percent(y, up_); }

  static std::string line(const char* kind, double x1, double y1, double x2, double y2) {
    return strf(R"(<line class="{}" x1="{:.2f}%" y1="{:.2f}%" x2="{:.2f}%" y2="{:.2f}%"/>)", kind,
                x1, y1, x2, y2);
  }
  static std::string text(const std::string& words, double x, double y, int right, int down,
                          const char* anchor) {
    return strf(R"(<text x="{:.2f}%" y="{:.2f}%" dx="{}" dy="{}" text-anchor="{}">{}</text>)", x, y,
                right, down, anchor, as_markup(words));
  }

  static Named<double> ticks_in(const Interval& extent) {
    const double step = tick_step(extent[1] - extent[0]);
    const double first = std::ceil(extent[0] / step);
    Named<double> ticks;
    for (int i = 0; i <= 5 && (first + i) * step <= extent[1]; ++i)
      ticks.emplace_back(strf("{:g}", (first + i) * step + 0.0), (first + i) * step);
    return ticks;
  }

  std::string axes() const {
    std::string svg;
    for (const auto& [name, y] : ticks_in(up_))
      svg += line("rule", 0, top(y), 100, top(y)) + text(name, 0, top(y), -6, 4, "end");
    for (const auto& [name, x] : plot_.x_names.empty() ? ticks_in(across_) : plot_.x_names)
      svg += line("rule", left(x), 0, left(x), 100) + text(name, left(x), 100, 0, 16, "middle");
    return svg + line("axis", 0, 100, 100, 100) + '\n';
  }

  std::string mark(const std::string& label, double x) const {
    const bool is_at_right = left(x) > 60;
    return line("mark", left(x), 0, left(x), 100) +
           text(label, left(x), 0, is_at_right ? -4 : 4, -3, is_at_right ? "end" : "start");
  }

  std::string drawn(const Plot::Layer& layer) const {
    std::string svg;
    for (size_t i = 0; i < layer.dots.size(); ++i) {
      const Plot::Dot& dot = layer.dots[i];
      const double x = left(dot.x);
      const double y = top(dot.y);
      const std::string tip = dot.tip.empty() ? "" : strf("<title>{}</title>", as_markup(dot.tip));
      if (dot.x_range) svg += line("range", left((*dot.x_range)[0]), y, left((*dot.x_range)[1]), y);
      if (dot.y_range) svg += line("range", x, top((*dot.y_range)[0]), x, top((*dot.y_range)[1]));
      if (layer.shape == Shape::line) {
        if (i > 0) svg += line("line", left(layer.dots[i - 1].x), top(layer.dots[i - 1].y), x, y);
      } else if (layer.shape == Shape::columns) {
        const double half = std::min(left(dot.x + 0.4) - x, 8.0);
        svg += strf(
            R"(<rect class="column" x="{:.2f}%" y="{:.2f}%" width="{:.2f}%" height="{:.2f}%">{}</rect>)",
            x - half, y, 2 * half, 100 - y, tip);
      } else {
        const int radius = layer.dots.size() > 150 ? 2 : 4;
        svg += strf(R"(<circle class="{}" cx="{:.2f}%" cy="{:.2f}%" r="{}">{}</circle>)",
                    class_of(layer.shape), x, y, layer.shape == Shape::rings ? 8 : radius, tip);
      }
      if (!dot.label.empty()) svg += text(dot.label, x, y, 7, -7, "start");
    }
    return svg;
  }

  const Plot& plot_;
  Interval across_;
  Interval up_;
};

}  // namespace

std::string html_of(const Plot& plot) {
  return PlotDrawing(plot).html();
}

}  // namespace wattmark
