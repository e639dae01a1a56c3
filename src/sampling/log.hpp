// For the source files of sampling/ and run/.
#pragma once

#include "os/log.hpp"

namespace wattmark {

constexpr Log kLog("measure");

}  // namespace wattmark
