#pragma once

#include <string>

namespace wattmark::test {

std::string program();
std::string workload();
/// Where the stand-ins are built.
std::string fakes_folder();
std::string source_folder();
std::string cuda_folder();

}  // namespace wattmark::test
