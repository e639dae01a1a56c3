# Only the part of `bench` that reads manifests, since all of it would double this build.
set(manifests manifest parameter step gpu_devices hpl_input link_speed scratch_file memory_size mpi
    perftest rdma_step llm_server)
list(TRANSFORM manifests REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/bench/\\0.cpp")
add_executable(fuzz_readers readers.cpp)
if(WATTMARK_SANITIZERS MATCHES fuzzer)
  target_sources(fuzz_readers PRIVATE ${manifests}
                 "${PROJECT_SOURCE_DIR}/src/run/phase_tracker.cpp")
endif()
target_link_libraries(fuzz_readers PRIVATE wattmark_results wattmark_launch wattmark_accept wattmark_store wattmark_grid
                      wattmark_sensors wattmark_serve)
target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
