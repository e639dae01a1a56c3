#include "formats/embedded_json.hpp"

#include <algorithm>

#include "formats/pattern.hpp"
#include "model/error.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr size_t kMaxDamagedDocuments = 10000;
/// Such as ^C or a shell's > before a document.
constexpr size_t kLongestStrayText = 4;

/// Without the log lines that a tool's standard error put in, and with null for printf's nan and
/// inf.
std::string repaired(std::string_view json) {
  static const Pattern is_json(R"(^(["{}\],]|\[\s*($|[{"])|-?[0-9.eE+-]+,?$))");
  static const Pattern not_a_number(R"([:,\[]\s*(-?(?:nan|inf|NaN|Infinity))\b)");
  static const Pattern bracket_then_log(R"(^([\]\[}][\]\[},]*)[A-Za-z~.^])");
  static const Pattern member_then_log(R"(^("[^"]*"\s*:\s*(?:"[^"]*"|[\w.+-]+),)[A-Za-z~.^])");
  std::string kept;
  for (std::string_view line : split(json, '\n')) {
    if (line.starts_with("^C")) line = trim(line.substr(2));
    if (const Match glued = bracket_then_log.first(line)) line = glued.groups[1];
    if (const Match glued = member_then_log.first(line)) line = glued.groups[1];
    if (!is_json.first(line)) continue;
    while (const Match match = not_a_number.first(line)) {
      const size_t at = match.groups[1].data() - line.data();
      kept.append(line.substr(0, at)).append("null");
      line.remove_prefix(at + match.groups[1].size());
    }
    kept.append(line).append("\n");
  }
  return kept;
}

std::optional<Record> parse_or_repair(std::string_view json) {
  std::optional<Record> record = parse_record(json);
  return record ? std::move(record) : parse_record(repaired(json));
}

/// The text up to the first value. A tool starts all its documents, and all the entries of a list,
/// in the same way, so this finds the one after a damaged one.
std::string_view opening_of(std::string_view json) {
  static const Pattern opening(R"(\A(?:\[\s*)?\{\s*"[^"\n]*"\s*:\s*["{\[]?)");
  const Match match = opening.first(json.substr(0, 200));
  return match ? match.groups[0] : std::string_view();
}

/// The objects that can be read, from the text after a list's opening bracket.
std::vector<Record> whole_entries(std::string_view text) {
  std::vector<Record> entries;
  text.remove_prefix(std::min(text.find('{'), text.size()));
  const std::string_view opening = opening_of(text);
  while (!opening.empty() && !text.empty()) {
    const JsonExtent extent = json_extent(text, opening);
    const std::string_view after = trim(text.substr(extent.length, 200));
    // An entry that has lost an opening brace ends early, before more of its keys.
    const bool ends_early = after.starts_with('}') ||
                            (after.starts_with(',') && trim(after.substr(1)).starts_with('"'));
    if (extent.is_closed && !ends_early) {
      if (auto entry = parse_or_repair(text.substr(0, extent.length)))
        entries.push_back(std::move(*entry));
    }
    text.remove_prefix(std::min(text.find(opening, extent.length), text.size()));
  }
  return entries;
}

Record readable_part(std::string_view json, const std::vector<std::string_view>& lists) {
  for (const std::string_view list : lists) {
    const size_t key = json.find(strf("\"{}\"", list));
    const size_t bracket = json.find('[', key);
    if (bracket == std::string_view::npos) continue;
    std::optional<Record> record = parse_or_repair(strf("{}]}}", json.substr(0, bracket + 1)));
    if (!record || record->children.empty() || record->children.back().key != list) continue;
    record->children.back().children = whole_entries(json.substr(bracket + 1));
    return std::move(*record);
  }
  return {.exists = false};
}

/// Adds the objects of a list, whole or not. Returns false if some are lost.
bool add_entries(std::string_view json, std::optional<Record> list,
                 std::vector<EmbeddedJson>& found) {
  const bool is_whole = list.has_value();
  for (Record& entry : is_whole ? std::move(list->children) : whole_entries(json))
    found.push_back({std::move(entry), json});
  return is_whole;
}

}  // namespace

std::vector<EmbeddedJson> find_json(std::string_view text, std::string_view signature,
                                    const std::vector<std::string_view>& lists) {
  static const Pattern start(R"((?:\[\s*)?\{\s*(?:"|\z))");
  std::vector<EmbeddedJson> found;
  size_t damaged = 0;
  size_t line = 1;
  size_t line_end = 0;
  size_t at = 0;
  while (const Match match = start.first(text, at)) {
    const size_t begin = match.groups[0].data() - text.data();
    const std::string_view before = text.substr(at, begin - at);
    line += static_cast<size_t>(std::ranges::count(before, '\n'));
    if (line_end <= begin) line_end = std::min(text.find('\n', begin), text.size());
    // JSON that is quoted in a prompt or a log line may be left open, and ends with that line.
    const std::string_view prefix = trim(before.substr(before.rfind('\n') + 1));
    const bool is_quoted = prefix.size() > kLongestStrayText && !contains(match.groups[0], "\n");
    const std::string_view rest = text.substr(begin, (is_quoted ? line_end : text.size()) - begin);
    const JsonExtent extent = json_extent(rest, opening_of(rest));
    const std::string_view json = rest.substr(0, extent.length);
    const size_t first_line = line;
    line += static_cast<size_t>(std::ranges::count(json, '\n'));
    at = begin + json.size();
    const bool is_cut_off = !extent.is_closed && !is_quoted && at == text.size();
    if (!contains(json, signature) && !is_cut_off) continue;

    std::optional<Record> record = extent.is_closed ? parse_or_repair(json) : std::nullopt;
    if (json.starts_with('[')) {
      if (add_entries(json, std::move(record), found)) continue;
    } else if (record) {
      found.push_back({std::move(*record), json});
      continue;
    }
    if (++damaged > kMaxDamagedDocuments)
      throw Error("it has more than {} pieces of damaged JSON", kMaxDamagedDocuments);
    found.push_back({readable_part(json, lists), json,
                     strf("the JSON at line {} is {}", first_line,
                          extent.is_closed ? "damaged" : "cut short")});
  }
  return found;
}

std::vector<Record> json_objects_in(std::string_view text, std::string_view signature) {
  std::vector<Record> objects;
  for (EmbeddedJson& json : find_json(text, signature)) {
    if (!json.damage.empty()) throw Error("{}", json.damage);
    objects.push_back(std::move(json.record));
  }
  return objects;
}

}  // namespace wattmark
