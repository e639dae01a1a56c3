// A manifest with its parameters, tool and command worked out for this machine.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "bench/manifest.hpp"
#include "bench/step.hpp"

namespace wattmark {

struct Invocation {
  /// `given` is from `parse_settings`. Throws if a value in it is of the wrong type.
  Invocation(Manifest source, const Named<std::string>& given, bool quick, const Machine& machine);

  Manifest manifest;
  std::unique_ptr<Step> step;
  Values values;
  Tool tool;
  Command command;
  Command server;  ///< For the other node of a pair. It may have no arguments.
  std::string image;
  std::optional<Container> container;  ///< If the image is available.
  std::string obstacle;                ///< Why it cannot run here, with the remedy.
  bool is_quick = false;
  bool is_failure = false;   ///< The obstacle is a fault of the machine.
  bool lacks_input = false;  ///< A parameter that has no default was not given.

  /// The values, without the optional ones that are not set.
  Named<std::string> parameters() const;
  /// Throws if `lacks_input`.
  void require_input() const;
  /// Throws on values that no machine could run with.
  static void check(const Manifest& manifest, const Named<std::string>& given, bool quick);

 private:
  Invocation(Manifest source, const Named<std::string>& given, bool quick);
  bool is_unset(const std::string& name) const;
  void resolve_values(const Named<std::string>& given);
  void resolve_command(const Machine& machine);
  void resolve_container(const Machine& machine);
  std::vector<std::string> expand(std::vector<std::string> arguments) const;
};

/// Wipes its secret variables from our environment, and returns them. Call it before starting any
/// process, so that none inherits them. Later calls return the same.
Named<std::string> take_secrets_of(const Manifest& manifest);

/// Each setting is KEY=VALUE, for every benchmark that has KEY, or NAME.KEY=VALUE, for one.
/// Throws on a key that none of them has.
Named<std::string> parse_settings(const std::vector<std::string>& settings,
                                  const std::vector<Manifest>& manifests);
const std::string* setting_for(const Named<std::string>& given, const Manifest& manifest,
                               const Parameter& parameter);
std::string checked_setting(const Manifest& manifest, const Parameter& parameter,
                            const std::string& text);

/// A run with buffered I/O gets its own name, so that it is never compared with direct I/O.
std::string name_of_run(const Manifest& manifest, const std::string* direct);

}  // namespace wattmark
