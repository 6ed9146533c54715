# The kernel comparisons. This adds the library as a project with its own ExecuTorch targets does.
cmake_minimum_required(VERSION 3.24...3.31)
project(lutra_executorch_test LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
add_compile_options(-Wall -Wextra -Werror)

find_package(executorch 1.6 CONFIG REQUIRED)
add_library(runtime INTERFACE)
target_include_directories(runtime SYSTEM INTERFACE ${EXECUTORCH_INCLUDE_DIRS})
target_compile_definitions(runtime INTERFACE ${EXECUTORCH_COMPILE_DEFINITIONS} ET_USE_THREADPOOL)
target_link_directories(runtime INTERFACE ${EXECUTORCH_RUNTIME_LIBRARY_DIR})
target_link_libraries(runtime INTERFACE executorch executorch_threadpool)

set(LUTRA_EXECUTORCH_RUNTIME runtime CACHE STRING "")
add_subdirectory(../../tools/executorch lutra_executorch)
target_compile_options(lutra_executorch PRIVATE -O2)

find_package(GTest REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(kernels_test ${sources})
set_target_properties(kernels_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# The stock kernels register themselves when they are loaded.
target_include_directories(kernels_test PRIVATE ../../include)
target_link_libraries(kernels_test PRIVATE lutra::executorch GTest::gtest
  -Wl,--no-as-needed executorch_kernels_optimized executorch_kernels_quantized)
