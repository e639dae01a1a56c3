// What the stand-ins for CUDA's driver and for cuBLASLt share.
#pragma once

#include <cuda.h>

#include <chrono>
#include <functional>
#include <string>

namespace fake {

std::string setting(const std::string& key);
int number(const std::string& key, int otherwise);

/// Adds to the file that FAKE_CUDA names as log, if it names one.
void log(const std::string& line);

/// Makes the current call last longer. With clock=steps, only events show that.
void spend(std::chrono::milliseconds time);

/// Calls `multiply`, or not, and spoils its result as FAKE_CUDA asks. False if the stream is not
/// usable.
bool make_product(CUstream stream, void* result, const std::function<void()>& multiply);

}  // namespace fake
