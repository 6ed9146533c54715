# A user's project, for the scripts in this folder. ROUTE says how it takes Lutra.
cmake_minimum_required(VERSION 3.19)
project(user C CXX)
get_filename_component(root ../.. ABSOLUTE)

# The project's own copies of the two dependencies, which one mock stands for.
if(OWN_DEPENDENCIES)
  add_library(pthreadpool STATIC "${root}/test/hosts/mock_host.c")
  target_include_directories(pthreadpool PRIVATE "${root}")
  add_library(cpuinfo INTERFACE)
  target_link_libraries(cpuinfo INTERFACE pthreadpool)
  add_executable(own_pool own_pool.c)
  target_include_directories(own_pool PRIVATE "${root}")
  target_link_libraries(own_pool lutra::lutra)
endif()

if(ROUTE STREQUAL "FetchContent")
  include(FetchContent)
  FetchContent_Declare(lutra GIT_REPOSITORY "${REPOSITORY}" GIT_TAG "${COMMIT}")
  FetchContent_MakeAvailable(lutra)
elseif(ROUTE STREQUAL "add_subdirectory")
  # Where FetchContent puts it, so that nothing is compiled twice.
  add_subdirectory("${CMAKE_BINARY_DIR}/_deps/lutra-src" _deps/lutra-build)
else()
  find_package(lutra 0.2 REQUIRED)
endif()

# The settings that are meant to trip Lutra would only make these slow to build.
set(CMAKE_UNITY_BUILD OFF)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

add_executable(standalone "${root}/test/embedding/user.c")
target_compile_definitions(standalone PRIVATE STANDALONE)
target_link_libraries(standalone lutra::standalone)

if(TARGET lutra::lutra AND NOT OWN_DEPENDENCIES)
  add_executable(system_pool "${root}/test/embedding/user.c")
  target_link_libraries(system_pool lutra::lutra)
endif()

add_executable(float_settings EXCLUDE_FROM_ALL float_settings.c)
target_link_libraries(float_settings lutra::standalone m)

add_library(decoder STATIC EXCLUDE_FROM_ALL "${root}/tools/examples/generate_text/decoder.c"
  "${root}/tools/examples/generate_text/projection.c")
target_include_directories(decoder PRIVATE "${root}")
target_link_libraries(decoder lutra::standalone)

file(GLOB digest_sources "${root}/test/digest.cc" "${root}/test/subjects/*.cc" "${root}/test/support/*_reference.cc")
add_executable(digest EXCLUDE_FROM_ALL ${digest_sources}
  "${root}/test/support/elements.cc" "${root}/test/support/inputs.cc")
target_include_directories(digest PRIVATE "${root}")
target_compile_definitions(digest PRIVATE _USE_MATH_DEFINES)
target_compile_options(digest PRIVATE -std=c++17 -O0 -ffp-contract=off -Wno-psabi)
target_precompile_headers(digest PRIVATE <algorithm> <cmath> <functional> <map> <memory> <numeric> <optional> <string> <vector>)
target_link_libraries(digest decoder lutra::standalone)
