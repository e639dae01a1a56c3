// Running a command in an image, under docker, podman or apptainer.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "launch/workload.hpp"
#include "model/run.hpp"
#include "os/files.hpp"
#include "sensors/gpu/gpu_selection.hpp"

namespace wattmark {

struct Engine {
  using Kind = EngineKind;
  Kind kind = Kind::docker;
  std::string program;
};

struct ContainerRequest {
  std::string image;
  std::string engine;  ///< Empty to find one.
  std::vector<std::string> engine_arguments;
  std::string results = "/root/results";
  bool may_pull = true;
};

/// An image that is at hand, and how it is to be run.
struct Container {
  ContainerRequest request;
  Engine engine;
  std::string reference;  ///< What the engine is given.
  ImageFacts facts;
  std::vector<std::string> entrypoint;
  std::vector<std::string> default_command;
  std::vector<GpuFacts> gpus;
  std::vector<Path> mounts;  ///< Each is seen at its own path.
  Diagnostics diagnostics;
  std::shared_ptr<ScratchFolder> pulled;

  /// What runs, given the user's command, which may be empty. Throws if that is nothing.
  std::vector<std::string> command_for(const std::vector<std::string>& given) const;
};

/// Finds the engine and the image, pulling it if it may. Throws, naming the cause.
Container find_container(ContainerRequest request);

/// Such as "stemdl" for "ghcr.io/team/stemdl:1.2" or "images/stemdl.sif".
std::string base_name_of_image(const std::string& image);

/// Makes the container and brings it up, with the command held back. Throws if it cannot. The
/// destructor removes it.
std::unique_ptr<Workload> make_container_workload(const Container& container,
                                                  const Command& command, const Path& files);

}  // namespace wattmark
