#include "formats/launcher_labels.hpp"

#include <algorithm>
#include <map>

#include "formats/pattern.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr size_t kMaxLabels = 100000;
/// Fewer lines with one label are more likely a program's own messages.
constexpr size_t kFewestLabelledLines = 3;

template <class Visit>
void for_each_labelled_line(std::string_view text, Visit visit) {
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    LabelledLine parts = split_label(line);
    // As in "main: error: failed to load model".
    if (!is_task_number(parts.label) && parts.rest.starts_with("error:")) parts = {"", line};
    visit(line, parts);
  }
}

}  // namespace

LabelledLine split_label(std::string_view line) {
  static const Pattern label(
      R"(\A(?: *(\d+):(?: |\z)|([A-Za-z\d][\w.-]*):(?: |\z)|\[\d+,(\d+)\]<std(?:out|err)>:|\[(\d+)\] ))");
  const std::string_view start = line.substr(0, 100);
  if (start.find_first_of(":]") == std::string_view::npos) return {"", line};
  const Match match = label.first(start);
  for (size_t group = 1; group < match.groups.size(); ++group) {
    if (!match.groups[group].empty())
      return {match.groups[group], line.substr(match.groups[0].size())};
  }
  return {"", line};
}

bool is_task_number(std::string_view label) {
  return !label.empty() && std::ranges::all_of(label, is_digit);
}

std::vector<TaskOutput> split_by_task(std::string_view text, bool (*wanted)(std::string_view)) {
  struct Task {
    std::string text;
    size_t lines = 0;
    bool is_indented = true;
  };
  std::map<std::string_view, Task> tasks;
  std::vector<std::string_view> labels;
  for_each_labelled_line(text, [&](std::string_view, const LabelledLine& line) {
    if (line.label.empty() || (tasks.size() == kMaxLabels && !tasks.contains(line.label))) return;
    Task& task = tasks[line.label];
    if (task.lines++ == 0) labels.push_back(line.label);
    task.text.append(line.rest).push_back('\n');
    task.is_indented = task.is_indented && (line.rest.empty() || line.rest.starts_with(' '));
  });
  std::erase_if(tasks, [&](const auto& entry) {
    return entry.second.lines < kFewestLabelledLines || !wanted(entry.second.text);
  });
  if (tasks.empty()) return {{"", std::string(text)}};

  const bool is_one_task = tasks.size() == 1;
  std::vector<TaskOutput> outputs;
  for (const std::string_view label : labels) {
    const auto task = tasks.find(label);
    if (is_one_task || task == tasks.end()) continue;
    // iperf3's --title looks like a host's name, but has two spaces after it.
    const bool is_host = !is_task_number(label) && !task->second.is_indented;
    outputs.push_back({std::string(is_host ? label : ""), std::move(task->second.text)});
  }
  std::string& others = outputs.emplace_back().text;
  for_each_labelled_line(text, [&](std::string_view whole, const LabelledLine& line) {
    const bool is_of_task = tasks.contains(line.label);
    // Empty lines keep the numbers of the others.
    if (is_one_task || !is_of_task) others.append(is_of_task ? line.rest : whole);
    others.push_back('\n');
  });
  return outputs;
}

}  // namespace wattmark
