#include "os/process_table.hpp"

#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <map>

#include "model/lists.hpp"
#include "model/strf.hpp"
#include "os/files.hpp"

namespace wattmark {
namespace {

std::vector<double> numbers_in(const char* text) {
  std::vector<double> numbers;
  for (char* end = nullptr;; text = end) {
    const long long number = std::strtoll(text, &end, 10);
    if (end == text) return numbers;
    numbers.push_back(static_cast<double>(number));
  }
}

/// The kernel gives a long list a page at a time.
std::string read_whole_list(const Path& path) {
  const Descriptor file = open_to_read(path);
  std::string list;
  std::array<char, 4096> page;
  for (ssize_t count = 0; (count = read(file.get(), page.data(), page.size())) > 0;)
    list.append(page.data(), count);
  return list;
}

std::vector<int> listed_children(int pid) {
  std::vector<int> children;
  const Path tasks = strf("/proc/{}/task", pid);
  for (const std::string& task : names_in(tasks)) {
    const std::string list = read_whole_list(tasks / task / "children");
    for (const double child : numbers_in(list.c_str())) children.push_back(static_cast<int>(child));
  }
  return children;
}

/// The children of every process that could be below `root`, from all of /proc.
std::map<int, std::vector<int>> children_by_scan(int root) {
  // A process that started before the root is not its descendant, so it is not read again.
  static std::map<int, double> start_ticks;
  const double root_began = process_facts(root).value_or(ProcessFacts{}).start_ticks;
  std::map<int, double> listed;
  std::map<int, std::vector<int>> children;
  for (const std::string& name : names_in("/proc")) {
    if (name[0] < '0' || name[0] > '9') continue;
    const int pid = std::stoi(name);
    const auto known = start_ticks.find(pid);
    if (known != start_ticks.end() && known->second < root_began) {
      listed.insert(start_ticks.extract(known));
    } else if (const auto facts = process_facts(pid)) {
      listed[pid] = facts->start_ticks;
      children[facts->parent].push_back(pid);
    }
  }
  start_ticks = std::move(listed);
  return children;
}

}  // namespace

std::optional<ProcessFacts> process_facts(int pid) {
  const std::string line = read_attribute(strf("/proc/{}/stat", pid), 1024).value_or("");
  const size_t open = line.find('(');
  const size_t close = line.rfind(')');
  if (open == std::string::npos || close == std::string::npos || close + 3 >= line.size()) {
    return std::nullopt;
  }
  // proc(5) counts from 1, and the numbers start at its field 4.
  const std::vector<double> numbers = numbers_in(&line[close + 3]);
  const auto field = [&](size_t position) { return numbers[position - 4]; };
  if (numbers.size() + 3 < 33) return std::nullopt;
  return ProcessFacts{
      .pid = pid,
      .name = line.substr(open + 1, close - open - 1),
      .ended = line[close + 2] == 'Z' || line[close + 2] == 'X',
      .parent = static_cast<int>(field(4)),
      .cpu_time = from_clock_ticks(field(14) + field(15) + field(16) + field(17)),
      .start_ticks = field(22),
      .resident = Bytes(field(24) * static_cast<double>(sysconf(_SC_PAGESIZE))),
      .ignores_children = (static_cast<unsigned long>(field(33)) & (1UL << (SIGCHLD - 1))) != 0,
      .is_blocked = line[close + 2] == 'D'};
}

bool is_living(int pid) {
  const std::optional<ProcessFacts> facts = process_facts(pid);
  return facts && !facts->ended;
}

std::vector<int> descendants_of(int root, const std::vector<int>& except) {
  // Not every kernel is built with the lists of children, which spare us reading all of /proc.
  static const bool has_lists = is_present("/proc/thread-self/children");
  std::map<int, std::vector<int>> scanned;
  if (!has_lists) scanned = children_by_scan(root);
  std::vector<int> found{root};
  for (size_t next = 0; next < found.size(); ++next) {
    const int pid = found[next];
    for (const int child : has_lists ? listed_children(pid) : scanned[pid]) {
      if (!is_in(child, except)) found.push_back(child);
    }
  }
  found.erase(found.begin());
  return found;
}

std::vector<ProcessFacts> processes_below(int root, const std::vector<int>& except) {
  constexpr int kMostTries = 4;
  std::vector<ProcessFacts> processes;
  std::vector<int> pids = descendants_of(root, except);
  for (int tries = 1; !pids.empty(); ++tries) {
    processes.clear();
    for (const int pid : pids) {
      if (std::optional<ProcessFacts> facts = process_facts(pid)) processes.push_back(*facts);
    }
    // If the tree has changed meanwhile, some time may have moved from a child to its parent.
    const std::vector<int> before = std::exchange(pids, descendants_of(root, except));
    if (tries == kMostTries || before == pids) break;
  }
  return processes;
}

std::optional<Bytes> proportional_memory(const std::vector<ProcessFacts>& processes) {
  Bytes memory;
  for (const ProcessFacts& process : processes) {
    if (process.ended) continue;
    const std::optional<std::string> text =
        read_attribute(strf("/proc/{}/smaps_rollup", process.pid));
    const size_t at = text ? text->find("\nPss:") : std::string::npos;
    if (at != std::string::npos) {
      memory += Bytes(std::strtod(&text.value()[at + 5], nullptr) * 1024);
    } else if (process_facts(process.pid).value_or(ProcessFacts{}).resident > Bytes(0)) {
      return std::nullopt;
    }
  }
  return memory;
}

std::optional<DiskTraffic> disk_traffic_of(int pid) {
  const std::string text = read_attribute(strf("/proc/{}/io", pid), 512).value_or("");
  const auto bytes_after = [&](std::string_view label) -> std::optional<Bytes> {
    const size_t at = text.find(label);
    if (at == std::string::npos) return std::nullopt;
    return Bytes(std::strtod(&text[at + label.size()], nullptr));
  };
  const std::optional<Bytes> read = bytes_after("\nread_bytes:");
  const std::optional<Bytes> written = bytes_after("\nwrite_bytes:");
  return read && written ? std::optional(DiskTraffic{*read, *written}) : std::nullopt;
}

std::vector<std::pair<int, Seconds>> cpu_waits_of(int pid) {
  std::vector<std::pair<int, Seconds>> waits;
  const Path tasks = strf("/proc/{}/task", pid);
  for (const std::string& task : names_in(tasks)) {
    // Nanoseconds on a CPU, nanoseconds waiting for one, and the number of turns.
    const std::string line = read_attribute(tasks / task / "schedstat", 128).value_or("");
    if (const std::vector<double> numbers = numbers_in(line.c_str()); numbers.size() > 1)
      waits.emplace_back(std::stoi(task), numbers[1] / 1e9);
  }
  return waits;
}

std::optional<std::vector<std::string>> strings_of_process(int pid, const char* file) {
  const Path path = strf("/proc/{}/{}", pid, file);
  if (!open_to_read(path)) return std::nullopt;
  const std::string all = read_whole_list(path);
  std::vector<std::string> strings;
  for (size_t at = 0; at < all.size(); at += strings.back().size() + 1)
    strings.emplace_back(all.c_str() + at);
  return strings;
}

std::optional<Seconds> cpu_time_of_tree(int root) {
  const std::optional<ProcessFacts> first = root > 0 ? process_facts(root) : std::nullopt;
  if (!first) return std::nullopt;
  Seconds time = first->cpu_time;
  for (const ProcessFacts& process : processes_below(root)) time += process.cpu_time;
  return time;
}

bool descends_from(int pid, int ancestor) {
  while (const auto facts = process_facts(pid)) {
    if (facts->parent == ancestor) return true;
    pid = facts->parent;
  }
  return false;
}

std::string pid_namespace() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/ns/pid", ignored).string();
}

// The kernel gives its first namespace a fixed number, PROC_PID_INIT_INO.
bool shares_host_pids() {
  return pid_namespace() == "pid:[4026531836]";
}

Seconds from_clock_ticks(double ticks) {
  return Seconds(ticks / static_cast<double>(sysconf(_SC_CLK_TCK)));
}

}  // namespace wattmark
