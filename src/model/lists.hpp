// Small lists, which are searched from the start.
#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace wattmark {

template <class T, class List>
bool is_in(const T& item, const List& list) {
  return std::find(list.begin(), list.end(), item) != list.end();
}

template <class T, class List = std::initializer_list<T>>
void append(std::vector<T>& list, const List& more) {
  list.insert(list.end(), more.begin(), more.end());
}

/// What a function, or a pointer to a member, gives for each item.
template <class List, class Function>
auto transformed(List&& list, Function function) {
  std::vector<std::decay_t<decltype(std::invoke(function, *list.begin()))>> results;
  results.reserve(list.size());
  for (auto&& item : list) results.push_back(std::invoke(function, item));
  return results;
}

/// Values by name, in the order in which they were added.
template <class T>
using Named = std::vector<std::pair<std::string, T>>;

template <class T>
const T* find(const Named<T>& entries, std::string_view name) {
  for (const auto& entry : entries) {
    if (entry.first == name) return &entry.second;
  }
  return nullptr;
}

/// Replaces the entry of that name, or adds one.
template <class T>
void assign(Named<T>& entries, const std::string& name, T value) {
  const auto same = std::find_if(entries.begin(), entries.end(),
                                 [&](const auto& entry) { return entry.first == name; });
  if (same == entries.end()) {
    entries.emplace_back(name, std::move(value));
  } else {
    same->second = std::move(value);
  }
}

}  // namespace wattmark
