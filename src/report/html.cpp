#include <map>

#include "formats/pattern.hpp"
#include "model/strf.hpp"
#include "report/markup.hpp"

namespace wattmark {
namespace {

constexpr std::string_view kPageStyle =
#include "page.css.inc"
    ;
constexpr std::string_view kCharts =
#include "chart_controls.js.inc"
#include "chart_overlays.js.inc"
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

constexpr std::array kToneClasses{"plain", "strong", "faint", "good", "warning", "bad"};

/// The id of each node's part of the page. It is made up, so that no name has to be a safe one.
using Anchors = std::map<std::string, std::string, std::less<>>;

std::string linked(std::string_view name, const Anchors& anchors) {
  const auto anchor = anchors.find(name);
  if (anchor == anchors.end()) return as_markup(name);
  return strf("<a href=\"#{}\">{}</a>", anchor->second, as_markup(name));
}

std::string with_links(std::string_view text, const Anchors& anchors) {
  static const Pattern word(R"(\w(?:[\w.:-]*\w)?)");
  std::string html;
  const char* done = text.data();
  for (const Match& match : word.all(text)) {
    const std::string_view name = match.groups[0];
    if (!anchors.contains(name)) continue;
    html += as_markup({done, name.data()}) + linked(name, anchors);
    done = name.data() + name.size();
  }
  return html + as_markup({done, text.data() + text.size()});
}

std::string html_of(const Paragraph& paragraph, const Anchors& anchors) {
  return strf(
      "<p class=\"{}{}\">{}{}</p>\n", kToneClasses.at(static_cast<size_t>(paragraph.tone)),
      paragraph.is_verdict ? " verdict" : "",
      paragraph.label.empty() ? "" : strf("<b>{}:</b> ", as_markup(paragraph.label)),
      paragraph.names_nodes ? with_links(paragraph.text, anchors) : as_markup(paragraph.text));
}

std::string html_of(const Table& whole, const Anchors& anchors) {
  const Table table = whole.without_empty_columns();
  const std::vector<Table::Column>& columns = table.columns();
  if (columns.empty()) return "";
  const auto cell = [&](const char* tag, size_t column, Tone tone, const std::string& markup) {
    std::vector<std::string> classes;
    if (columns[column].kind == Table::Kind::number) classes.emplace_back("number");
    if (columns[column].kind == Table::Kind::identifier) classes.emplace_back("identifier");
    if (tone != Tone::plain) classes.emplace_back(kToneClasses.at(static_cast<size_t>(tone)));
    return strf("<{0}{1}>{2}</{0}>", tag,
                classes.empty() ? "" : strf(" class=\"{}\"", join(classes, " ")), markup);
  };
  std::string html = "<div class=\"table\"><table>\n";
  if (!columns[0].heading.empty() || !columns.back().heading.empty()) {
    html += "<thead><tr>";
    for (size_t i = 0; i < columns.size(); ++i)
      html += cell("th", i, Tone::plain, as_markup(columns[i].heading));
    html += "</tr>\n</thead>";
  }
  for (size_t row = 0; row < table.rows().size(); ++row) {
    html += "<tr>";
    for (size_t i = 0; i < columns.size(); ++i) {
      const std::string& text = table.rows()[row][i];
      html += cell("td", i, table.tone_at(row, i),
                   columns[i].kind == Table::Kind::node ? linked(text, anchors) : as_markup(text));
    }
    html += "</tr>\n";
  }
  return html + "</table></div>\n";
}

std::string html_of(const Signatures& signatures) {
  std::string html = "<div class=\"signatures\">\n";
  for (const std::string& party : signatures.parties)
    html += strf("<b>{}</b><span>Name</span><span>Signature</span><span>Date</span>\n",
                 as_markup(party));
  return html + "</div>\n";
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

std::string html_of(const Heading& heading, const Anchors& anchors) {
  const std::string id = heading.node.empty() ? "" : strf(" id=\"{}\"", anchors.at(heading.node));
  const char* hidden = heading.is_screen_only ? " class=\"screen-only\"" : "";
  return heading.is_folded
             ? strf("<details{}><summary{}>{}</summary>\n", hidden, id, as_markup(heading.text))
             : strf("<section{}><h2{}>{}</h2>\n", hidden, id, as_markup(heading.text));
}

std::string body_of(const Document& document) {
  Anchors anchors;
  for (const Block& block : document.blocks) {
    const auto* heading = std::get_if<Heading>(&block);
    if (heading != nullptr && !heading->node.empty())
      anchors.emplace(heading->node, strf("node-{}", anchors.size() + 1));
  }
  std::string body;
  const char* closing = "";
  for (const Block& block : document.blocks) {
    if (const auto* heading = std::get_if<Heading>(&block))
      body += std::exchange(closing, heading->is_folded ? "</details>\n" : "</section>\n");
    body += std::visit(
        [&](const auto& each) {
          if constexpr (requires { html_of(each, anchors); }) {
            return html_of(each, anchors);
          } else {
            return html_of(each);
          }
        },
        block);
  }
  return body + closing;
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
  const std::string body = body_of(document);
  const bool has_timelines = std::ranges::any_of(
      document.blocks, [](const Block& block) { return std::holds_alternative<Timelines>(block); });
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
