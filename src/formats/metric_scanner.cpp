#include "formats/metric_scanner.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "model/error.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr size_t kLongestLine = size_t{1} << 20;
/// Of a longer line, this much is scanned again with the next part, in case the cut split a match.
constexpr size_t kOverlap = 4096;

std::unique_ptr<RE2> compile(const std::string& regex) {
  RE2::Options options;
  options.set_log_errors(false);
  // So a search of many lines at once finds what a search of each line would.
  options.set_never_nl(true);
  auto compiled = std::make_unique<RE2>(regex, options);
  if (!compiled->ok()) throw Error("bad regular expression: {}", compiled->error());
  if (compiled->NumberOfCapturingGroups() < 1) {
    throw Error("the regular expression '{}' needs a group around the number, such as ([0-9.]+)",
                regex);
  }
  return compiled;
}

/// Where the first capturing group begins, and where it ends.
std::pair<size_t, size_t> first_group_of(std::string_view regex) {
  size_t begin = 0;
  int depth = 0;
  for (size_t at = 0; at < regex.size(); ++at) {
    if (regex[at] == '\\') {
      ++at;
    } else if (regex[at] == '[') {
      while (++at < regex.size() && (regex[at] != ']' || regex[at - 1] == '[')) {
        if (regex[at] == '\\') ++at;
      }
    } else if (regex[at] == '(' && (depth > 0 || regex.substr(at + 1, 1) != "?")) {
      if (depth++ == 0) begin = at;
    } else if (regex[at] == ')' && depth > 0 && --depth == 0) {
      return {begin, at + 1};
    }
  }
  return {0, regex.size()};
}

/// A pattern such as loss=([0-9.]+) passes over loss=nan, and would leave an earlier value
/// standing.
std::unique_ptr<RE2> compile_not_finite(const std::string& regex) {
  const auto [begin, end] = first_group_of(regex);
  if (!RE2::PartialMatch(regex.substr(0, begin) + regex.substr(end), "[[:alpha:]]{2}"))
    return nullptr;
  try {
    return compile(strf(R"((?m){}([-+]?(?i:nan|inf|infinity)\b){})", regex.substr(0, begin),
                        regex.substr(end)));
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace

bool is_not_finite(std::string_view text) {
  static const RE2 kNotFinite(R"((?i)\s*[-+]?(?:nan|inf|infinity)[.,]?\s*)");
  return RE2::FullMatch({text.data(), text.size()}, kNotFinite);
}

Diagnostic not_finite_warning(const std::string& metric, std::string_view text) {
  return Diagnostic(
             code::kMetricNotFinite,
             strf("The job printed {} for {}, so its result may be worthless.", trim(text), metric),
             "Look in stdout.log and stderr.log for where that began.")
      .about({metric});
}

MetricPattern parse_metric_pattern(std::string_view text) {
  std::array<std::string_view, 3> parts;
  std::string_view rest = text;
  for (std::string_view& part : parts) {
    const size_t colon = rest.find(':');
    if (colon == std::string_view::npos) {
      throw Error("'{}' is not of the form NAME:UNIT:higher|lower:REGEX", text);
    }
    part = trim(rest.substr(0, colon));
    rest.remove_prefix(colon + 1);
  }
  const auto [name, unit, direction] = parts;
  if (name.empty()) throw Error("'{}' has no name before its first colon", text);
  if (is_reserved_name(name)) {
    throw Error("the name '{}' is kept for wattmark's own metrics. Choose another", name);
  }
  if (direction != "higher" && direction != "lower") {
    throw Error("'{}' should be higher or lower, in NAME:UNIT:higher|lower:REGEX", direction);
  }
  MetricPattern pattern{std::string(name), std::string(unit),
                        direction == "higher" ? Better::higher : Better::lower, std::string(rest)};
  compile(pattern.regex);
  return pattern;
}

MetricScanner::MetricScanner(const std::vector<MetricPattern>& patterns, TakeValue take)
    : take_(std::move(take)) {
  for (const MetricPattern& pattern : patterns) {
    const bool is_anchored_to_text =
        contains(pattern.regex, "\\A") || contains(pattern.regex, "\\z");
    searches_.push_back({pattern, compile(pattern.regex),
                         is_anchored_to_text ? nullptr : compile("(?m)" + pattern.regex),
                         std::nullopt, compile_not_finite(pattern.regex)});
  }
}

MetricScanner::~MetricScanner() = default;

void MetricScanner::scan(size_t stream, std::string_view bytes) {
  if (searches_.empty()) return;
  // A progress bar may never end its line. Scan it now, so that a later match replaces its own.
  scan_unfinished(1 - stream);
  std::string& unfinished = unfinished_.at(stream);
  if (!has_grown_[stream] && (bytes.starts_with('\n') || bytes.starts_with('\r')))
    scan_line(std::exchange(unfinished, {}), kAfterPreview);
  has_grown_[stream] = true;
  // A progress bar ends each of its states with a carriage return.
  std::string without_returns;
  if (contains(bytes, "\r")) {
    without_returns = bytes;
    std::ranges::replace(without_returns, '\r', '\n');
    bytes = without_returns;
  }
  if (const size_t first_end = bytes.find('\n'); first_end != std::string_view::npos) {
    const size_t last_end = bytes.rfind('\n');
    scan_line(unfinished.append(bytes, 0, first_end), kWhole);
    unfinished.clear();
    scan_lines(bytes.substr(first_end + 1, last_end - first_end));
    bytes.remove_prefix(last_end + 1);
  }
  unfinished += bytes;
  if (unfinished.size() > kLongestLine) {
    scan_line(unfinished, {true, unfinished.size() - kOverlap});
    unfinished.erase(0, unfinished.size() - kOverlap);
  }
}

bool MetricScanner::can_scan_at_once(std::string_view lines) const {
  return !contains(lines, "\x1b") && std::ranges::all_of(searches_, [&](const Search& search) {
    return search.in_any_line &&
           !(search.not_finite &&
             RE2::PartialMatch({lines.data(), lines.size()}, *search.not_finite));
  });
}

// One search of a block is several times quicker than one for each line.
void MetricScanner::scan_lines(std::string_view lines) {
  if (can_scan_at_once(lines)) {
    for (Search& search : searches_) find_all(search, *search.in_any_line, lines, kWhole);
    return;
  }
  for (size_t end = 0; (end = lines.find('\n')) != std::string_view::npos;
       lines.remove_prefix(end + 1))
    scan_line(lines.substr(0, end), kWhole);
}

void MetricScanner::scan_unfinished(size_t stream) {
  if (std::exchange(has_grown_.at(stream), false)) scan_line(unfinished_[stream], kPreview);
}

void MetricScanner::scan_line(std::string_view line, Pass pass) {
  std::string plain;
  if (line.find('\x1b') != std::string_view::npos) line = plain = without_escapes(line);
  for (Search& search : searches_) {
    // A pattern that takes one spelling, as the manual's does, is taken to mean them all.
    if (pass.sets_last && search.not_finite &&
        RE2::PartialMatch({line.data(), line.size()}, *search.not_finite,
                          &search.seen_not_finite) &&
        contains(search.pattern.regex, "nan"))
      search.match = search.seen_not_finite;
    find_all(search, *search.regex, line, pass);
  }
}

void MetricScanner::find_all(Search& search, const RE2& regex, std::string_view text, Pass pass) {
  std::array<re2::StringPiece, 2> groups;
  std::string_view last;
  for (size_t from = 0;
       from < text.size() && regex.Match({text.data(), text.size()}, from, text.size(),
                                         RE2::UNANCHORED, groups.data(), 2);) {
    const size_t begin = groups[0].data() - text.data();
    from = std::max(from + 1, begin + groups[0].size());
    if (groups[1].empty()) continue;
    last = with_exponent(text.substr(groups[1].data() - text.data()), groups[1].size());
    if (!is_digit(last.back()) && is_not_finite(last)) search.seen_not_finite = last;
    if (!take_ || begin >= pass.passes_on_before) continue;
    if (const std::optional<double> value = parse_matched_number(last))
      take_(search.pattern.name, *value);
  }
  if (pass.sets_last && !last.empty()) search.match = last;
}

void MetricScanner::note_gap() {
  has_gap_ = true;
  unfinished_ = {};
  for (Search& search : searches_) search.match.reset();
}

std::vector<Reported> MetricScanner::finish() {
  for (size_t stream = 0; stream < unfinished_.size(); ++stream) scan_unfinished(stream);
  for (const std::string& line : std::exchange(unfinished_, {})) scan_line(line, kAfterPreview);
  warnings_.clear();
  if (has_gap_ && take_) {
    warnings_.push_back({code::kSeriesIncomplete,
                         "The output came faster than it could be searched, so the curves of the "
                         "job's figures lack some values.",
                         "Print less, or use a simpler pattern."});
  }
  std::vector<Reported> results;
  for (Search& search : searches_) {
    Reported result{search.pattern.name, search.pattern.unit, search.pattern.better};
    const std::optional<std::string> match = std::exchange(search.match, std::nullopt);
    if (match) result.value = parse_matched_number(*match);
    if (!match) {
      result.reason = has_gap_ ? "the output came faster than it could be searched"
                               : "its pattern matched no line of the output";
    } else if (!result.value) {
      result.reason = strf("its last match, '{}', is not one plain number", match->substr(0, 40));
    }
    if (const std::string text = std::exchange(search.seen_not_finite, ""); !text.empty())
      warnings_.push_back(not_finite_warning(result.name, text));
    results.push_back(std::move(result));
  }
  has_gap_ = false;
  return results;
}

}  // namespace wattmark
