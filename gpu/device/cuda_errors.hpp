// What to do about each of the CUDA driver's errors.
#pragma once

#include "device/backends.hpp"
#include "device/cuda_api.hpp"

namespace wattmark::gpu::cuda {

class DriverError : public Error {
 public:
  explicit DriverError(Obstacle cause)
      : Error("{}. {}", cause.reason, cause.remedy), obstacle(std::move(cause)) {}

  Obstacle obstacle;
};

/// `description` is the driver's own, or null.
Obstacle explain_error(Code code, const char* description, std::string_view doing);

}  // namespace wattmark::gpu::cuda
