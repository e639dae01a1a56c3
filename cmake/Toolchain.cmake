# Compiler and linker settings for every target.

find_program(WATTMARK_CCACHE ccache)
if(WATTMARK_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Paths relative to the checkout let a fresh clone in another folder use the same cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" CCACHE_NOHASHDIR=1
      "${WATTMARK_CCACHE}")
endif()

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
add_link_options(-Wl,--gc-sections -Wl,--as-needed)
if(WATTMARK_WERROR)
  add_compile_options(-Werror)
endif()

if(WATTMARK_SANITIZERS)
  add_compile_options(-fsanitize=${WATTMARK_SANITIZERS} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${WATTMARK_SANITIZERS})
  # The sanitizers' tables hold millions of pointers, which a PIE would relocate at every start.
  add_link_options($<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-no-pie>)
endif()
