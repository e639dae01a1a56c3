#include "model/run.hpp"

namespace wattmark {

std::string_view program_version() {
  return WATTMARK_VERSION;
}

std::string version_line() {
  return "wattmark " WATTMARK_VERSION WATTMARK_COMMIT;
}

}  // namespace wattmark
