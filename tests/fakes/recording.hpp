// A card's answers as scripts/check-on-gpu records them. docs/check-on-gpu.md has the format.
#pragma once

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace fake {

class Recording {
 public:
  struct Call {
    double time;
    double duration;
    std::optional<double> value;
  };

  explicit Recording(const std::string& path) {
    FILE* file = std::fopen(path.c_str(), "r");
    if (file == nullptr) std::abort();
    for (std::array<char, 256> text{}; std::fgets(text.data(), text.size(), file) != nullptr;) {
      const std::string line = text.data();
      if (line.starts_with("time_s")) continue;
      const size_t name = line.find(',') + 1;
      const size_t duration = line.find(',', name) + 1;
      const char* value = &line[line.find(',', duration) + 1];
      char* end = nullptr;
      const double number = std::strtod(value, &end);
      calls_[line.substr(name, duration - name - 1)].push_back(
          {std::strtod(line.c_str(), nullptr), std::strtod(&line[duration], nullptr),
           end != value ? std::optional(number) : std::nullopt});
    }
    std::fclose(file);
  }

  /// The latest call of that name, or the first if none was made so early.
  const Call* at(const std::string& name, double time) const {
    const auto found = calls_.find(name);
    if (found == calls_.end()) return nullptr;
    const std::vector<Call>& calls = found->second;
    return &*std::prev(std::partition_point(calls.begin() + 1, calls.end(),
                                            [&](const Call& call) { return call.time <= time; }));
  }

 private:
  std::map<std::string, std::vector<Call>> calls_;
};

}  // namespace fake
