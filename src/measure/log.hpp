// For this folder's source files alone.
#pragma once

#include "os/log.hpp"

namespace wattmark {

constexpr Log kLog("measure");

}  // namespace wattmark
