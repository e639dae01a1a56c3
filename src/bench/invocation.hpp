// A manifest, settled for this machine and this user's parameters.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "bench/manifest.hpp"
#include "bench/step.hpp"

namespace wattmark {

struct Invocation {
  Manifest manifest;
  std::unique_ptr<Step> step;
  Values values;
  Tool tool;
  Command command;
  std::string image;
  std::optional<Container> container;  ///< If the image is at hand.
  std::string obstacle;                ///< Why it cannot run here, with the remedy.
  bool is_failure = false;             ///< The obstacle is a fault of the machine.
  bool lacks_input = false;
};

/// Each setting is KEY=VALUE, for every benchmark that has KEY, or NAME.KEY=VALUE, for one.
/// Throws on a key that none of them has.
Named<std::string> parse_settings(const std::vector<std::string>& settings,
                                  const std::vector<Manifest>& manifests);
const std::string* setting_for(const Named<std::string>& given, const Manifest& manifest,
                               const Parameter& parameter);
std::string checked_setting(const Manifest& manifest, const Parameter& parameter,
                            const std::string& text);

/// Buffered I/O is another benchmark, so that nothing pairs it with direct I/O by name.
std::string name_of_run(const Manifest& manifest, const std::string* direct);

/// Throws on a bad setting.
std::vector<Invocation> settle(std::vector<Manifest> manifests,
                               const std::vector<std::string>& settings, bool is_quick,
                               const Machine& machine);

/// As a shell would need it, for people to read and paste. Nothing runs it that way.
std::string command_line(const Command& command);

}  // namespace wattmark
