#include "device/device.hpp"

namespace wattmark::gpu {
namespace {

constexpr auto kFiles = std::to_array<std::pair<std::string_view, std::string_view>>({
#include "kernels.inc"
});

std::string text_of(std::string_view name) {
  for (const auto& [file, text] : kFiles) {
    if (file == strf("{}.cl", name)) return strf("#line 1 \"{}\"\n{}", file, text);
  }
  throw std::logic_error("no such kernel file");
}

}  // namespace

std::string kernel_source(std::string_view file, const Named<std::string>& definitions) {
  Named<std::string> all{{"REAL", "float"}, {"WIDTH", "1"}};
  for (const auto& [name, value] : definitions) assign(all, name, value);
  std::string source;
  for (const auto& [name, value] : all) source += strf("#define {} {}\n", name, value);
  return source + text_of("prelude") + text_of(file);
}

}  // namespace wattmark::gpu
