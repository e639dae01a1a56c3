#include "report/document.hpp"

#include <cmath>

#include "model/strf.hpp"

namespace wattmark {
namespace {

/// Values that hardly differ must not look far apart, so it spans at least 4% of them.
Interval with_margin(const std::vector<double>& values) {
  if (values.empty()) return {0, 1};
  const auto [low, high] = std::ranges::minmax(values);
  const double margin = std::max((high - low) * 0.08, (std::abs(high) * 0.04 - (high - low)) / 2);
  return {low - (margin > 0 ? margin : 1), high + (margin > 0 ? margin : 1)};
}

}  // namespace

Interval Plot::x_extent() const {
  std::vector<double> values = transformed(marks, [](const auto& mark) { return mark.second; });
  for (const Layer& layer : layers) {
    for (const Dot& dot : layer.dots) values.push_back(dot.x);
  }
  if (x_names.empty()) return with_margin(values);
  const auto [first, last] = std::ranges::minmax(values);
  const double margin = std::max(0.6, (last - first) * 0.01);
  return {first - margin, last + margin};
}

Interval Plot::y_extent() const {
  std::vector<double> values;
  for (const Layer& layer : layers) {
    for (const Dot& dot : layer.dots) values.push_back(dot.y);
  }
  Interval extent = with_margin(values);
  if (std::ranges::count(layers, Layer::Shape::columns, &Layer::shape) > 0)
    extent = {0, extent[1] * 1.05};
  extent[0] = std::max(extent[0], 0.0);
  return extent;
}

double Bars::top() const {
  double longest = 1;
  double widest = 1;
  for (const Bar& bar : bars) {
    longest = std::max(longest, bar.ratio);
    if (bar.interval) widest = std::max(widest, (*bar.interval)[1]);
  }
  return std::clamp(widest, longest, longest * 1.5) * 1.05;
}

void Document::add(Block block) {
  const auto* table = std::get_if<Table>(&block);
  const bool has_partial = table != nullptr && table->shows_partial({.width = SIZE_MAX});
  blocks.push_back(std::move(block));
  if (has_partial) blocks.emplace_back(Paragraph{Tone::faint, "", std::string(kPartialFootnote)});
}

void Document::add_warnings(const Diagnostics& warnings) {
  for (const Diagnostic& warning : warnings)
    add(Paragraph{Tone::warning, "warning", warning.message()});
}

void Document::add_advice(const std::vector<Advice>& advice, size_t from, size_t to) {
  for (size_t i = from; i < std::min(to, advice.size()); ++i)
    add(Paragraph{Tone::strong, "advice", advice[i].message()});
}

void Document::add_notes(const Diagnostics& notes) {
  for (const Diagnostic& note : notes) add(Paragraph{Tone::faint, "note", note.message()});
}

std::string to_text(const Document& document, const Style& style) {
  std::string text;
  bool follows_table = false;
  for (const Block& block : document.blocks) {
    if (const auto* heading = std::get_if<Heading>(&block)) {
      text += heading_text(style, heading->text);
      follows_table = false;
    } else if (const auto* paragraph = std::get_if<Paragraph>(&block)) {
      if (std::exchange(follows_table, false)) text += '\n';
      if (paragraph->text.empty()) continue;
      text +=
          paragraph->label.empty()
              ? join(wrapped(printable(paragraph->text), style.width), "\n") + '\n'
              : labelled(style, paragraph->tone,
                         shortened(printable(paragraph->label), style.width / 2), paragraph->text);
    } else if (const auto* table = std::get_if<Table>(&block)) {
      text += table->render(style);
      follows_table = true;
    }
  }
  return text;
}

}  // namespace wattmark
