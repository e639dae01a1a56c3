// What wattmark-gpu says when it has no result.
#pragma once

#include <string>

namespace wattmark {

/// Its exit status when there is no device to run on.
inline constexpr int kNoDeviceStatus = 3;

/// The message on the last line of its standard error, without the label before it.
std::string wattmark_gpu_error(std::string_view errors);

}  // namespace wattmark
