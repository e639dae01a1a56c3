#include "model/strf.hpp"
#include "report/markup.hpp"

namespace wattmark {
namespace {

constexpr std::string_view kPageStyle =
#include "page.css.inc"
    ;
constexpr std::string_view kCharts =
#include "charts.js.inc"
    ;
constexpr std::string_view kPlotStyle =
#include "uPlot.min.css.inc"
    ;
constexpr std::string_view kPlot =
#include "uPlot.iife.min.js.inc"
    ;
constexpr std::string_view kPlotLicence =
#include "LICENSE.inc"
    ;

std::string html_of(const Paragraph& paragraph) {
  constexpr std::array kClasses{"plain", "strong", "faint", "good", "warning", "bad"};
  return strf("<p class=\"{}{}\">{}{}</p>\n", kClasses.at(static_cast<size_t>(paragraph.tone)),
              paragraph.is_verdict ? " verdict" : "",
              paragraph.label.empty() ? "" : strf("<b>{}:</b> ", as_markup(paragraph.label)),
              as_markup(paragraph.text));
}

std::string html_of(const Table& whole) {
  const Table table = whole.without_empty_columns();
  const auto row_of = [&](const char* tag, auto cell_at) {
    std::string row = "<tr>";
    for (size_t i = 0; i < table.columns().size(); ++i) {
      row += strf("<{0}{1}>{2}</{0}>", tag,
                  table.columns()[i].kind == Table::Kind::number ? " class=\"number\"" : "",
                  as_markup(cell_at(i)));
    }
    return row + "</tr>\n";
  };
  if (table.columns().empty()) return "";
  std::string html = "<div class=\"table\"><table>\n";
  if (!table.columns()[0].heading.empty() || !table.columns().back().heading.empty())
    html +=
        "<thead>" + row_of("th", [&](size_t i) { return table.columns()[i].heading; }) + "</thead>";
  for (const std::vector<std::string>& row : table.rows())
    html += row_of("td", [&](size_t i) { return row[i]; });
  return html + "</table></div>\n";
}

std::string html_of(const Listing& listing) {
  std::string html = "<pre>";
  for (size_t begin = 0; begin <= listing.text.size();) {
    const size_t end = std::min(listing.text.find('\n', begin), listing.text.size());
    html += as_markup(listing.text.substr(begin, end - begin)) + '\n';
    begin = end + 1;
  }
  return html + "</pre>\n";
}

std::string html_of(const Heading& heading) {
  return heading.is_folded ? strf("<details><summary>{}</summary>\n", as_markup(heading.text))
                           : strf("<h2>{}</h2>\n", as_markup(heading.text));
}

}  // namespace

std::string as_markup(std::string_view text) {
  std::string safe;
  for (const char c : printable(text)) {
    switch (c) {
      case '<': safe += "&lt;"; break;
      case '>': safe += "&gt;"; break;
      case '&': safe += "&amp;"; break;
      case '"': safe += "&quot;"; break;
      case '\'': safe += "&#39;"; break;
      default: safe += c;
    }
  }
  return safe;
}

std::string to_html(const Document& document) {
  std::string body;
  bool is_folded = false;
  bool has_timelines = false;
  for (const Block& block : document.blocks) {
    const auto* heading = std::get_if<Heading>(&block);
    if (heading != nullptr && std::exchange(is_folded, heading->is_folded)) body += "</details>\n";
    has_timelines = has_timelines || std::holds_alternative<Timelines>(block);
    body += std::visit([](const auto& each) { return html_of(each); }, block);
  }
  if (is_folded) body += "</details>\n";
  // uPlot stops at a language tag such as en-US@posix, which a browser in the C locale gives.
  const std::string scripts = strf(
      "<script>\n/* uPlot\n{}*/\n"
      "Object.defineProperty(navigator, 'language', {{value: 'en-GB'}});\n{}</script>\n"
      "<script>\n{}</script>\n",
      kPlotLicence, kPlot, kCharts);
  return strf(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>{0}</title>
<style>
{1}
{2}</style>
</head>
<body>
<main>
<h1>{0}</h1>
{3}<footer>Made by wattmark {4}</footer>
</main>
{5}</body>
</html>
)",
              as_markup(document.title), has_timelines ? kPlotStyle : "", kPageStyle, body,
              program_version(), has_timelines ? scripts : "");
}

}  // namespace wattmark
