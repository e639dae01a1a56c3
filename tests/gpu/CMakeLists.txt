# What needs CUDA's headers, AOFlagger or CLBlast.
find_library(OPENCL_LIBRARY OpenCL REQUIRED)
find_library(AOFLAGGER_LIBRARY aoflagger REQUIRED)
find_library(CLBLAST_LIBRARY clblast REQUIRED)

target_sources(wattmark_tests PRIVATE cuda_api_test.cpp)
target_include_directories(wattmark_tests SYSTEM PRIVATE "${WATTMARK_CUDA}/include")

add_library(fake_cuda SHARED ../fakes/cuda.cpp ../fakes/cublaslt.cpp)
wattmark_stand_in(fake_cuda)
target_include_directories(fake_cuda PRIVATE ..)
target_include_directories(fake_cuda SYSTEM PRIVATE "${WATTMARK_CUDA}/include")
target_link_libraries(fake_cuda PRIVATE "${OPENCL_LIBRARY}")

add_executable(aoflagger_reference aoflagger_reference.cpp)
target_link_libraries(aoflagger_reference PRIVATE wattmark_gpu "${AOFLAGGER_LIBRARY}")
set_target_properties(fake_cuda aoflagger_reference PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY "${fakes}" LIBRARY_OUTPUT_DIRECTORY "${fakes}")
add_dependencies(wattmark_tests fake_cuda aoflagger_reference)

add_executable(gpu_peers EXCLUDE_FROM_ALL ../benchmarks/gpu_peers.cpp)
target_link_libraries(gpu_peers PRIVATE wattmark_gpu wattmark_formats wattmark_sensors test_paths
                      "${CLBLAST_LIBRARY}" "${OPENCL_LIBRARY}")
set_target_properties(gpu_peers PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
add_dependencies(gpu_peers wattmark-gpu aoflagger_reference)
