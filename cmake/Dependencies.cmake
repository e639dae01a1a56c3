# Third-party libraries, from the system's packages and npm.

include(CheckCXXSourceCompiles)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_path(RAPIDJSON_INCLUDE rapidjson/document.h REQUIRED)
find_package(fmt 8 REQUIRED)
find_package(spdlog REQUIRED)
find_path(BOOST_MATH_INCLUDE boost/math/distributions/students_t.hpp REQUIRED)
# Only its declarations are used, since the library is loaded at run time.
find_path(CURL_INCLUDE curl/curl.h REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-cpp)

add_library(wattmark_re2 INTERFACE)
add_library(wattmark_yaml INTERFACE)
add_library(wattmark_runtime INTERFACE)

# Loading the shared C++ libraries is a large part of the monitor's start-up time and memory. It is
# all or none, since one shared library would bring a second copy of libstdc++ with it.
if(WATTMARK_STATIC)
  list(REMOVE_ITEM RE2_STATIC_LIBRARIES pthread rt m atomic)
  set(re2_archives -Wl,-Bstatic -Wl,--start-group ${RE2_STATIC_LIBRARIES} -Wl,--end-group
      -Wl,-Bdynamic)
  set(yaml_archives -Wl,-Bstatic yaml-cpp -Wl,-Bdynamic)
  list(TRANSFORM re2_archives PREPEND -l REGEX "^[^-]")
  list(TRANSFORM yaml_archives PREPEND -l REGEX "^[^-]")
  list(JOIN re2_archives " " re2_archives)
  list(JOIN yaml_archives " " yaml_archives)
  set(CMAKE_REQUIRED_LIBRARIES "${re2_archives}" "${yaml_archives}" -static-libstdc++ -pthread)
  check_cxx_source_compiles([[
    #include <re2/re2.h>
    #include <yaml-cpp/yaml.h>
    int main() { return RE2::PartialMatch("a", RE2("a")) && YAML::Load("a").IsMap(); }
  ]] WATTMARK_HAVE_ARCHIVES)
  unset(CMAKE_REQUIRED_LIBRARIES)
endif()

if(WATTMARK_STATIC AND WATTMARK_HAVE_ARCHIVES)
  target_link_libraries(wattmark_re2 INTERFACE "${re2_archives}")
  target_link_libraries(wattmark_yaml INTERFACE "${yaml_archives}")
  target_link_options(wattmark_runtime INTERFACE -static-libstdc++ -static-libgcc)
else()
  target_link_libraries(wattmark_re2 INTERFACE PkgConfig::RE2)
  target_link_libraries(wattmark_yaml INTERFACE PkgConfig::YAML)
endif()

# The packaged header-only target still links the shared fmt, so only its headers are taken.
add_library(wattmark_spdlog INTERFACE)
get_target_property(spdlog_headers spdlog::spdlog INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(wattmark_spdlog SYSTEM INTERFACE ${spdlog_headers})
target_compile_definitions(wattmark_spdlog INTERFACE SPDLOG_FMT_EXTERNAL)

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
