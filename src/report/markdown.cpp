// GitHub's and GitLab's Markdown.

#include "model/strf.hpp"
#include "report/document.hpp"
#include "report/markup.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

std::string escaped(std::string_view raw) {
  const std::string text = printable(raw);
  const auto is_in_word = [&](size_t i) {
    return i < text.size() && (is_letter(text[i]) || is_digit(text[i]));
  };
  std::string safe;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const std::string_view before = std::string_view(text).substr(0, i);
    const bool starts_list = before.find_first_not_of("0123456789 ") == std::string_view::npos &&
                             contains(i == 0 ? "-+=" : ".)", {&c, 1}) && !is_in_word(i + 1);
    const bool starts_link =
        (c == ':' && (text[i + 1] == '/' || is_letter(text[i + 1]))) ||
        (c == '.' && lower_case(before.substr(i - std::min<size_t>(i, 3))) == "www");
    if (c == '<' || c == '>' || c == '&') {
      safe += as_markup({&c, 1});
      continue;
    }
    if (contains("\\`*[]|~#$", {&c, 1}) || starts_list || starts_link ||
        (c == '_' && !(is_in_word(i - 1) && is_in_word(i + 1)))) {
      safe += '\\';
    }
    safe += c;
    // A word joiner keeps @name from notifying someone, and #1 from linking to an issue.
    if ((c == '@' || c == '#') && is_in_word(i + 1)) safe += "&#8288;";
  }
  return safe;
}

std::string table_text(const Table& whole) {
  const Table table = whole.without_empty_columns();
  if (table.columns().empty()) return "";
  std::string text = "|";
  std::string rule = "|";
  for (const Table::Column& column : table.columns()) {
    text += strf(" {} |", escaped(column.heading));
    rule += column.kind == Table::Kind::number ? "--:|" : "---|";
  }
  text += '\n' + rule + '\n';
  for (const std::vector<std::string>& row : table.rows()) {
    text += '|';
    for (const std::string& cell : row)
      text += strf(" {} |", cell == "-" ? cell : escaped(trim(cell)));
    text += '\n';
  }
  return text + '\n';
}

std::string listing_text(const Listing& listing) {
  std::string fence = "```";
  while (contains(listing.text, fence)) fence += '`';
  return strf("{0}text\n{1}\n{0}\n\n", fence, listing.text);
}

}  // namespace

std::string to_markdown(const Document& document) {
  std::string text = strf("## {}\n\n", escaped(document.title));
  bool is_folded = false;
  for (const Block& block : document.blocks) {
    if (const auto* heading = std::get_if<Heading>(&block)) {
      const Block* next = &block != &document.blocks.back() ? &block + 1 : &block;
      if (std::holds_alternative<Scatter>(*next) || std::holds_alternative<Plot>(*next) ||
          std::holds_alternative<Timelines>(*next))
        continue;
      if (std::exchange(is_folded, heading->is_folded)) text += "</details>\n\n";
      text += is_folded ? strf("<details><summary>\n\n{}\n\n</summary>\n\n", escaped(heading->text))
                        : strf("### {}\n\n", escaped(heading->text));
    } else if (const auto* paragraph = std::get_if<Paragraph>(&block)) {
      if (!paragraph->label.empty()) text += strf("**{}:** ", escaped(trim(paragraph->label)));
      text += escaped(trim(paragraph->text)) + "\n\n";
    } else if (const auto* table = std::get_if<Table>(&block)) {
      text += table_text(*table);
    } else if (const auto* listing = std::get_if<Listing>(&block)) {
      text += listing_text(*listing);
    } else if (const auto* signatures = std::get_if<Signatures>(&block)) {
      text += "| | Name | Signature | Date |\n|---|---|---|---|\n";
      for (const std::string& party : signatures->parties)
        text += strf("| {} | | | |\n", escaped(party));
      text += '\n';
    }
  }
  return is_folded ? text + "</details>\n" : text;
}

}  // namespace wattmark
