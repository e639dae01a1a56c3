#include "support/locations.hpp"

#include "os/environment.hpp"

namespace wattmark::test {

std::string program() {
  // So that these tests can run another build, such as ThreadSanitizer's.
  return environment_variable("PROGRAM_UNDER_TEST").value_or(WATTMARK_PROGRAM);
}
std::string workload() {
  return WORKLOAD;
}
std::string fakes_folder() {
  return FAKES_FOLDER;
}
std::string source_folder() {
  return SOURCE_FOLDER;
}

std::string cuda_folder() {
  return CUDA_FOLDER;
}

}  // namespace wattmark::test
