#include "os/build_id.hpp"

#include <link.h>

#include <span>

#include "model/strf.hpp"

namespace wattmark {
namespace {

/// Returns 1, since the program itself comes first and its libraries do not matter.
int read_build_id(dl_phdr_info* program, size_t /*size*/, void* id) {
  for (const ElfW(Phdr) & segment : std::span(program->dlpi_phdr, program->dlpi_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    const ElfW(Addr) address = program->dlpi_addr + segment.p_vaddr;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
    const auto* start = reinterpret_cast<const unsigned char*>(address);
    const auto aligned = [&](size_t offset) {
      return (offset + segment.p_align - 1) & ~(segment.p_align - 1);
    };
    for (size_t offset = 0; offset + sizeof(ElfW(Nhdr)) <= segment.p_memsz;) {
      const auto* note = reinterpret_cast<const ElfW(Nhdr)*>(start + offset);
      const size_t content = aligned(offset + sizeof *note + note->n_namesz);
      for (size_t i = 0; note->n_type == NT_GNU_BUILD_ID && i < note->n_descsz; ++i)
        *static_cast<std::string*>(id) += strf("{:02x}", start[content + i]);
      offset = aligned(content + note->n_descsz);
    }
  }
  return 1;
}

}  // namespace

const std::string& build_id() {
  static const std::string id = [] {
    std::string found;
    dl_iterate_phdr(read_build_id, &found);
    return found;
  }();
  return id;
}

}  // namespace wattmark
