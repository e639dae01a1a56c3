# One library per folder. A folder may use only the folders that its line names.
function(wattmark_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;PRIVATE")
  file(GLOB sources CONFIGURE_DEPENDS "${name}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  list(TRANSFORM arg_USES PREPEND wattmark_)
  add_library(wattmark_${name} STATIC ${sources})
  target_include_directories(wattmark_${name} PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(wattmark_${name} PUBLIC ${arg_USES} fmt::fmt-header-only
                        PRIVATE ${arg_PRIVATE})
endfunction()

wattmark_folder(model)
wattmark_folder(os USES model PRIVATE wattmark_spdlog Threads::Threads ${CMAKE_DL_LIBS})
wattmark_folder(text USES model)
wattmark_folder(analysis USES model)
wattmark_folder(formats USES model text PRIVATE wattmark_re2 wattmark_yaml
                nlohmann_json::nlohmann_json)
wattmark_folder(sensors USES model os text)
wattmark_folder(store USES model os text PRIVATE nlohmann_json::nlohmann_json)
wattmark_folder(grid USES model os text formats)
wattmark_folder(launch USES model os)
wattmark_folder(present USES model os analysis)
wattmark_folder(measure USES analysis formats sensors store grid launch present)
wattmark_folder(bench USES measure)
wattmark_folder(cli USES bench PRIVATE CLI11::CLI11)

target_include_directories(wattmark_os SYSTEM PRIVATE "${CURL_INCLUDE}")
target_include_directories(wattmark_analysis SYSTEM PRIVATE "${BOOST_MATH_INCLUDE}")
set_source_files_properties(model/run.cpp PROPERTIES
                            COMPILE_DEFINITIONS WATTMARK_VERSION="${PROJECT_VERSION}")
wattmark_embed(wattmark_grid "${PROJECT_SOURCE_DIR}/data/yearly-intensity.csv")
wattmark_embed_folder(wattmark_bench "${PROJECT_SOURCE_DIR}/benchmarks")

add_executable(wattmark cli/main.cpp)
target_link_libraries(wattmark PRIVATE wattmark_cli wattmark_runtime)
set_target_properties(wattmark PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
