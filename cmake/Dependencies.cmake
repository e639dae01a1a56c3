# Third-party libraries, from the system's packages and npm.

include(CheckCXXSourceCompiles)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(CLI11 REQUIRED)
find_path(RAPIDJSON_INCLUDE rapidjson/reader.h REQUIRED)
find_package(fmt 8 REQUIRED)
find_path(BOOST_MATH_INCLUDE boost/math/distributions/students_t.hpp REQUIRED)
# Only its declarations are used, since the library is loaded at run time.
find_path(CURL_INCLUDE curl/curl.h REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-cpp)
# Abseil's time library is cctz, which Debian otherwise ships with no archive.
pkg_check_modules(TIME REQUIRED IMPORTED_TARGET absl_time)

# Loading the shared C++ libraries is a large part of the monitor's start-up time and memory. It is
# all or none, since one shared library would bring a second copy of libstdc++ with it.
if(WATTMARK_STATIC)
  foreach(package RE2 YAML TIME)
    set(names ${${package}_STATIC_LIBRARIES})
    list(REMOVE_ITEM names pthread rt m atomic)
    list(JOIN names " -l" names)
    set(${package}_archives "-Wl,-Bstatic -Wl,--start-group -l${names} -Wl,--end-group -Wl,-Bdynamic")
  endforeach()
  set(CMAKE_REQUIRED_LIBRARIES "${RE2_archives}" "${YAML_archives}" "${TIME_archives}"
      -static-libstdc++ -pthread)
  check_cxx_source_compiles([[
    #include <absl/time/time.h>
    #include <re2/re2.h>
    #include <yaml-cpp/yaml.h>
    int main() {
      return RE2::PartialMatch(absl::LocalTimeZone().name(), RE2("a")) && YAML::Load("a").IsMap();
    }
  ]] WATTMARK_HAVE_ARCHIVES)
  unset(CMAKE_REQUIRED_LIBRARIES)
endif()

foreach(package RE2 YAML TIME)
  string(TOLOWER wattmark_${package} target)
  add_library(${target} INTERFACE)
  if(WATTMARK_STATIC AND WATTMARK_HAVE_ARCHIVES)
    target_link_libraries(${target} INTERFACE "${${package}_archives}")
  else()
    target_link_libraries(${target} INTERFACE PkgConfig::${package})
  endif()
endforeach()
add_library(wattmark_runtime INTERFACE)
if(WATTMARK_STATIC AND WATTMARK_HAVE_ARCHIVES)
  target_link_options(wattmark_runtime INTERFACE -static-libstdc++ -static-libgcc)
endif()

# uPlot draws the report's timelines. package.json names the same version, for its types.
if(NOT WATTMARK_UPLOT)
  set(uplot_version 1.6.32)
  set(uplot_folder "${PROJECT_BINARY_DIR}/uplot-${uplot_version}")
  set(WATTMARK_UPLOT "${uplot_folder}/package")
  if(NOT EXISTS "${WATTMARK_UPLOT}/LICENSE")
    file(MAKE_DIRECTORY "${uplot_folder}")
    execute_process(COMMAND npm pack --silent --prefer-offline uplot@${uplot_version}
                    WORKING_DIRECTORY "${uplot_folder}" OUTPUT_QUIET RESULT_VARIABLE failure)
    if(failure)
      message(FATAL_ERROR "npm could not fetch uplot@${uplot_version}. Unpack that package "
                          "somewhere, and name its folder with -DWATTMARK_UPLOT=")
    endif()
    file(SHA256 "${uplot_folder}/uplot-${uplot_version}.tgz" digest)
    if(NOT digest STREQUAL "4b8a8191e425658e3ea8c8c1314b0fc679c861ee3a1af2b20c7b16ba50b5133d")
      message(FATAL_ERROR "The package uplot@${uplot_version} is not the one that was pinned")
    endif()
    file(ARCHIVE_EXTRACT INPUT "${uplot_folder}/uplot-${uplot_version}.tgz"
         DESTINATION "${uplot_folder}")
  endif()
endif()
