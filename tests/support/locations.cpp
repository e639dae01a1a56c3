#include "support/locations.hpp"

namespace wattmark::test {

std::string program() {
  return WATTMARK_PROGRAM;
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
