find_package(GTest REQUIRED)
find_path(RAPIDCHECK_INCLUDE rapidcheck.h REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
include(GoogleTest)

# Stand-ins play other people's programs, so they are built without the sanitizers.
function(wattmark_stand_in target)
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  target_compile_options(${target} PRIVATE -fno-sanitize=all -O2)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
endfunction()

set(fakes "${CMAKE_CURRENT_BINARY_DIR}/fakes")
add_executable(workload fakes/workload.cpp)
add_executable(tiny_model fakes/tiny_model.cpp)
add_executable(llm_server fakes/llm_server.cpp)
add_library(stepped_clock MODULE fakes/stepped_clock.c)
set_target_properties(workload tiny_model llm_server stepped_clock PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY "${fakes}" LIBRARY_OUTPUT_DIRECTORY "${fakes}")
configure_file(fakes/dmesg "${fakes}/dmesg" COPYONLY)
wattmark_stand_in(workload)
wattmark_stand_in(tiny_model)
wattmark_stand_in(llm_server)
wattmark_stand_in(stepped_clock)

if(CMAKE_CROSSCOMPILING)
  # Only the tests that start no program run under an emulator.
  add_custom_target(grid_service)
else()
  pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)
  find_package(OpenSSL REQUIRED)
  add_executable(grid_service fakes/grid_service.cpp)
  set_target_properties(grid_service PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${fakes}")
  wattmark_stand_in(grid_service)
  target_compile_options(grid_service PRIVATE -O0)
  target_link_libraries(grid_service PRIVATE PkgConfig::HTTPLIB OpenSSL::SSL Threads::Threads)
endif()

add_library(test_paths INTERFACE)
target_compile_definitions(test_paths INTERFACE
  WATTMARK_PROGRAM="${PROJECT_BINARY_DIR}/bin/wattmark" FAKES_FOLDER="${fakes}"
  WORKLOAD="${fakes}/workload" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}" CUDA_FOLDER="${WATTMARK_CUDA}")

# Only this file knows where the checkout is, so the compiler's cache serves the rest anywhere.
add_library(test_locations OBJECT support/locations.cpp)
target_include_directories(test_locations PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(test_locations PRIVATE test_paths wattmark_os)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
list(FILTER support EXCLUDE REGEX "/locations\\.cpp$")
add_library(test_support STATIC ${support} $<TARGET_OBJECTS:test_locations>)
target_include_directories(test_support PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_include_directories(test_support SYSTEM PUBLIC "${RAPIDCHECK_INCLUDE}")
# Optimising the tests themselves would double the build's time and speed up nothing that matters.
target_compile_options(test_support PUBLIC -O0)
target_link_libraries(test_support PUBLIC wattmark_cli wattmark_gpu GTest::gmock GTest::gtest_main
                      "${RAPIDCHECK_LIBRARY}")

# Suites whose names start with these need `scripts/test --all`. Slow* needs --slow, and Nvml* nvml.h.
set(all "Root*:Browser*:Cuda*:Oclgrind*:Aoflagger*:Llm*")
function(wattmark_tests target)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE test_support)
  add_dependencies(${target} wattmark wattmark-gpu workload tiny_model llm_server stepped_clock
                   grid_service)
  set(common DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300
      ENVIRONMENT RC_PARAMS=seed=20261225)
  gtest_discover_tests(${target} TEST_FILTER "-${all}:Nvml*:Slow*" ${common})
  gtest_discover_tests(${target} TEST_FILTER "Nvml*" ${common} LABELS nvml)
  gtest_discover_tests(${target} TEST_FILTER "${all}" ${common} LABELS all)
  gtest_discover_tests(${target} TEST_FILTER "Slow*" ${common} LABELS slow RUN_SERIAL TRUE)
endfunction()

file(GLOB tests CONFIGURE_DEPENDS */*_test.cpp)
list(FILTER tests EXCLUDE REGEX "/(nvml|cuda)_api_test\\.cpp$")
wattmark_tests(wattmark_tests ${tests})
# NVIDIA's headers, and their macros, are kept away from the other tests.
set_source_files_properties(sensors/nvml_api_test.cpp gpu/cuda_api_test.cpp PROPERTIES
                            SKIP_UNITY_BUILD_INCLUSION ON)

function(wattmark_slow_script name script)
  add_test(NAME ${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/${script}" ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS slow RUN_SERIAL TRUE TIMEOUT 3600
                       SKIP_RETURN_CODE 77)
endfunction()
if(NOT WATTMARK_SANITIZERS)
  wattmark_slow_script(SlowSetup.BothRoutesRunTwiceAndEndAlike deploy/setup_twice.sh)
  wattmark_slow_script(SlowSetup.BothRoutesSetGpuNodesUpAlike deploy/gpu_nodes.sh)
  wattmark_slow_script(SlowPackages.WorkOutsideTheCheckout deploy/packages.sh)
  wattmark_slow_script(SlowReadme.ItsCommandsWorkOnABareMachine deploy/bare_machine.sh)
  wattmark_slow_script(SlowArm.UnitTestsPassUnderQemu deploy/arm.sh)
  wattmark_slow_script(SlowRdma.RealPerftestOverSoftRoce bench/soft_roce.sh $<TARGET_FILE:wattmark>)
  wattmark_slow_script(SlowNodeMeter.RealAcpiDriverGivesThePlantedPower sensors/acpi_meter.sh
                       $<TARGET_FILE:wattmark>)
  wattmark_slow_script(SlowThreads.HaveNoRaces run/threads.sh)
  wattmark_slow_script(SlowPyTorch.GivesACurveEpochsAndAForecast python/pytorch.sh
                       $<TARGET_FILE:wattmark> "${fakes}/new")
  wattmark_slow_script(SlowScience.RedLionfishRunsOnACpu science/on_cpu.sh redlionfish
                       $<TARGET_FILE:wattmark>)
  wattmark_slow_script(SlowScience.MnistTrainsOnACpu science/on_cpu.sh mnist $<TARGET_FILE:wattmark>)
  wattmark_slow_script(SlowSanitizers.FindNoFault ../scripts/test --all --sanitize)
  wattmark_slow_script(SlowFuzz.ReadersSurviveAMinuteEach ../scripts/fuzz 60)
endif()

if(WATTMARK_CUDA)
  add_subdirectory(gpu)
endif()
if(NOT WATTMARK_NVML_INCLUDE)
  return()
endif()

target_sources(wattmark_tests PRIVATE sensors/nvml_api_test.cpp)
target_include_directories(wattmark_tests SYSTEM PRIVATE "${WATTMARK_NVML_INCLUDE}")

foreach(age new old)
  add_library(nvml_${age} SHARED fakes/nvml.cpp fakes/fake_machine.cpp)
  wattmark_stand_in(nvml_${age})
  target_include_directories(nvml_${age} SYSTEM PRIVATE "${WATTMARK_NVML_INCLUDE}")
  # Like the real one, it brings no shared C++ library into the process that loads it.
  target_link_options(nvml_${age} PRIVATE -static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL
                      -Wl,-Bsymbolic)
  set_target_properties(nvml_${age} PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1
                        LIBRARY_OUTPUT_DIRECTORY "${fakes}/${age}")
  add_dependencies(wattmark_tests nvml_${age})
endforeach()
target_compile_definitions(nvml_old PRIVATE OLD_DRIVER)

add_executable(bare_loop benchmarks/bare_loop.c)
wattmark_stand_in(bare_loop)
target_include_directories(bare_loop SYSTEM PRIVATE "${WATTMARK_NVML_INCLUDE}")
target_link_libraries(bare_loop PRIVATE nvml_new)

add_executable(monitor_cost benchmarks/monitor_cost.cpp)
target_link_libraries(monitor_cost PRIVATE wattmark_os wattmark_text wattmark_analysis test_paths)
target_compile_definitions(monitor_cost PRIVATE BARE_LOOP="$<TARGET_FILE:bare_loop>")
add_dependencies(monitor_cost wattmark workload bare_loop)

add_executable(scale benchmarks/scale.cpp)
target_link_libraries(scale PRIVATE wattmark_run test_paths)
add_dependencies(scale wattmark nvml_new)

add_executable(node_checks benchmarks/node_checks.cpp)
target_link_libraries(node_checks PRIVATE wattmark_run test_paths)
add_dependencies(node_checks wattmark nvml_new)

add_executable(serve_client benchmarks/serve_client.cpp)
target_link_libraries(serve_client PRIVATE wattmark_run test_paths)
add_dependencies(serve_client wattmark llm_server tiny_model)
