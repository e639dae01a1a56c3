// Running a command in an image, under docker, podman or apptainer.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "launch/workload.hpp"
#include "model/run.hpp"
#include "os/files.hpp"
#include "sensors/gpu/gpu_selection.hpp"

namespace wattmark {

struct Engine {
  EngineKind kind = EngineKind::docker;
  std::string program;
};

struct ContainerRequest {
  std::string image;
  std::string engine;  ///< Empty to find one.
  std::vector<std::string> engine_arguments;
  std::string results = "/root/results";
  bool may_pull = true;
};

/// An image that is available locally, and how it is to be run.
struct Container {
  ContainerRequest request;
  Engine engine;
  std::string reference;  ///< The image's name or file, as passed to the engine.
  ImageFacts facts;
  std::vector<std::string> entrypoint;
  std::vector<std::string> default_command;
  std::vector<GpuFacts> gpus;
  std::set<Path> mounts;  ///< Each has the same path inside the container.
  Diagnostics diagnostics;
  std::shared_ptr<ScratchFolder> pulled;

  /// The entry point, then `given` or else the image's default command. Throws if all are empty.
  std::vector<std::string> command_for(const std::vector<std::string>& given) const;
};

/// Finds the engine and the image, pulling it if it may. Throws, naming the cause.
Container find_container(ContainerRequest request);

/// Such as "stemdl" for "ghcr.io/team/stemdl:1.2" or "images/stemdl.sif".
std::string base_name_of_image(const std::string& image);

/// Creates and starts the container, in which the command waits for `start`. Throws on failure.
/// The destructor removes the container.
std::unique_ptr<Workload> make_container_workload(const Container& container,
                                                  const Command& command, const Path& files);

}  // namespace wattmark
