#include "model/run.hpp"

namespace wattmark {

std::string_view program_version() {
  return WATTMARK_VERSION;
}

}  // namespace wattmark
