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
wattmark_folder(store USES model os text)
wattmark_folder(grid USES model os text formats)
wattmark_folder(launch USES model os text formats)
wattmark_folder(present USES model os analysis)
wattmark_folder(decide USES model text analysis)
wattmark_folder(report USES present text decide)
wattmark_folder(exports USES model os text analysis)
wattmark_folder(measure USES analysis formats sensors store grid launch present)
wattmark_folder(bench USES measure)
wattmark_folder(cluster USES bench)
wattmark_folder(doctor USES model os text formats analysis sensors)
wattmark_folder(cli USES cluster doctor report exports PRIVATE CLI11::CLI11)

target_include_directories(wattmark_store SYSTEM PRIVATE "${RAPIDJSON_INCLUDE}")
# RapidJSON's stack adds to a null pointer to see whether it must grow.
set_source_files_properties(store/json_document.cpp PROPERTIES
                            COMPILE_OPTIONS -fno-sanitize=pointer-overflow)
target_include_directories(wattmark_os SYSTEM PRIVATE "${CURL_INCLUDE}")
target_include_directories(wattmark_analysis SYSTEM PRIVATE "${BOOST_MATH_INCLUDE}")
execute_process(COMMAND git --git-dir=.git describe --always --dirty --abbrev=10 --exclude=*
                WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" OUTPUT_VARIABLE commit ERROR_QUIET)
string(REGEX REPLACE "^(.+)\n$" " (\\1)" commit "${commit}")
set_source_files_properties(model/run.cpp PROPERTIES COMPILE_DEFINITIONS
                            "WATTMARK_VERSION=\"${PROJECT_VERSION}\";WATTMARK_COMMIT=\"${commit}\"")
wattmark_embed(wattmark_doctor "${PROJECT_SOURCE_DIR}/data/nvidia-drivers.yaml")
wattmark_embed(wattmark_grid "${PROJECT_SOURCE_DIR}/data/yearly-intensity.csv")
foreach(file page.css charts.js)
  wattmark_embed(wattmark_report "${CMAKE_CURRENT_SOURCE_DIR}/report/${file}")
endforeach()
foreach(file dist/uPlot.iife.min.js dist/uPlot.min.css LICENSE)
  wattmark_embed(wattmark_report "${WATTMARK_UPLOT}/${file}")
endforeach()
wattmark_embed_folder(wattmark_bench "${PROJECT_SOURCE_DIR}/benchmarks")

add_executable(wattmark cli/main.cpp)
# Linux maps code in 64 KiB at a time, and a template's code goes where it is first met. With the
# monitor's folders first, and aligned to that size, its processes map less that they never run.
foreach(folder model os text sensors store measure launch grid analysis present formats)
  target_sources(wattmark PRIVATE $<TARGET_OBJECTS:wattmark_${folder}>)
endforeach()
target_link_options(wattmark PRIVATE -Wl,-z,max-page-size=65536)
target_link_libraries(wattmark PRIVATE wattmark_cli wattmark_runtime)
set_target_properties(wattmark PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
add_custom_command(TARGET wattmark POST_BUILD WORKING_DIRECTORY "${PROJECT_BINARY_DIR}/bin"
                   COMMAND "${CMAKE_COMMAND}" -E create_symlink wattmark iris-gpubench)

add_executable(wattmark-init launch/init/main.cpp)
target_include_directories(wattmark-init PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_options(wattmark-init PRIVATE -fno-sanitize=all)
target_link_options(wattmark-init PRIVATE -fno-sanitize=all -static -s)
set_target_properties(wattmark-init PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
add_dependencies(wattmark wattmark-init)
