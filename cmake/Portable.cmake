# The toolchain of scripts/package: conda-forge's compiler, which links against glibc 2.28, and
# Debian's libraries, unpacked in a folder.

set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES PORTABLE_ARCH PORTABLE_COMPILER PORTABLE_LIBRARIES)
set(tools "${PORTABLE_COMPILER}/bin/${PORTABLE_ARCH}-conda-linux-gnu")
set(CMAKE_C_COMPILER "${tools}-gcc")
set(CMAKE_CXX_COMPILER "${tools}-g++")
if(NOT PORTABLE_ARCH STREQUAL CMAKE_HOST_SYSTEM_PROCESSOR)
  set(CMAKE_SYSTEM_NAME Linux)
  set(CMAKE_SYSTEM_PROCESSOR ${PORTABLE_ARCH})
  set(CMAKE_CROSSCOMPILING_EMULATOR qemu-${PORTABLE_ARCH} -L
      "${PORTABLE_COMPILER}/${PORTABLE_ARCH}-conda-linux-gnu/sysroot")
endif()

set(usr "${PORTABLE_LIBRARIES}/usr")
set(CMAKE_LIBRARY_ARCHITECTURE ${PORTABLE_ARCH}-linux-gnu)
set(CMAKE_FIND_ROOT_PATH "${PORTABLE_LIBRARIES}")
set(CMAKE_PREFIX_PATH "${usr}" "${usr}/lib/${PORTABLE_ARCH}-linux-gnu/cmake")
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(ENV{PKG_CONFIG_LIBDIR} "${usr}/lib/${PORTABLE_ARCH}-linux-gnu/pkgconfig")
set(ENV{PKG_CONFIG_SYSROOT_DIR} "${PORTABLE_LIBRARIES}")
set(CMAKE_SKIP_RPATH ON)

get_filename_component(source "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
# fmt 9 draws false warnings from this compiler.
set(CMAKE_CXX_FLAGS_INIT "-Wno-array-bounds -Wno-stringop-overflow -isystem \"${usr}/include\" \"-ffile-prefix-map=${source}=.\" \
\"-ffile-prefix-map=${PORTABLE_LIBRARIES}=\" \"-ffile-prefix-map=${PORTABLE_COMPILER}=\"")
# Debian's archives read a flag that glibc 2.32 added. Left at zero, it only makes them lock.
set(CMAKE_EXE_LINKER_FLAGS_INIT "\"-specs=${PORTABLE_LIBRARIES}/no-rpath.specs\" \
\"-L${usr}/lib/${PORTABLE_ARCH}-linux-gnu\" \"${PORTABLE_LIBRARIES}/single_threaded.o\" -pthread")
