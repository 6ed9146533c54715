# The backend and the kernels for ExecuTorch, lutra::executorch: see docs/executorch.md.
cmake_minimum_required(VERSION 3.24...3.31)
project(lutra_executorch LANGUAGES CXX)

set(LUTRA_EXECUTORCH_RUNTIME "" CACHE STRING
  "The targets with ExecuTorch's runtime and threads. If empty, find_package looks for its wheel")

set(runtime ${LUTRA_EXECUTORCH_RUNTIME})
if(NOT runtime)
  find_package(executorch 1.6 CONFIG REQUIRED)
  # The package's own targets need CMake 3.28, and its list of libraries has every backend.
  set(runtime lutra_executorch_runtime)
  add_library(${runtime} INTERFACE)
  target_include_directories(${runtime} SYSTEM INTERFACE ${EXECUTORCH_INCLUDE_DIRS})
  target_compile_definitions(${runtime} INTERFACE ${EXECUTORCH_COMPILE_DEFINITIONS} ET_USE_THREADPOOL)
  target_link_directories(${runtime} INTERFACE ${EXECUTORCH_RUNTIME_LIBRARY_DIR})
  target_link_libraries(${runtime} INTERFACE executorch executorch_threadpool)
endif()

# The standalone form leaves ExecuTorch its own pthreadpool and cpuinfo.
if(NOT TARGET lutra::standalone)
  set(lutra_USE_STATIC_LIBS ON)
  find_package(lutra CONFIG QUIET)
endif()
if(NOT TARGET lutra::standalone)
  if(EXISTS "${PROJECT_SOURCE_DIR}/lutra/CMakeLists.txt")  # In an sdist.
    add_subdirectory(lutra)
  else()
    add_subdirectory(../.. lutra)
  endif()
endif()

add_library(lutra_executorch STATIC
  src/call.cc src/copies.cc src/elementwise.cc src/expression.cc src/images.cc src/indexing.cc
  src/products.cc src/quantized.cc src/reductions.cc src/registry.cc src/rows.cc src/threads.cc src/views.cc
  src/backend/arithmetic.cc src/backend/backend.cc src/backend/constants.cc src/backend/delegate.cc
  src/backend/fusion.cc src/backend/graph.cc src/backend/layers.cc src/backend/movement.cc
  src/backend/plan.cc)
add_library(lutra::executorch ALIAS lutra_executorch)
# ExecuTorch's headers take longer to compile than these files do.
set_target_properties(lutra_executorch PROPERTIES
  POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_features(lutra_executorch PUBLIC cxx_std_17)
target_include_directories(lutra_executorch PUBLIC include)
target_link_libraries(lutra_executorch PUBLIC ${runtime} PRIVATE lutra::standalone)

if(SKBUILD_PROJECT_NAME STREQUAL "lutra_executorch")
  add_library(lutra_executorch_python MODULE src/python.cc)
  target_link_libraries(lutra_executorch_python PRIVATE lutra::executorch)
  # Only python.cc's functions are exported, since the lutra package has its own copy of Lutra.
  if(APPLE)
    target_link_options(lutra_executorch_python PRIVATE "LINKER:-exported_symbol,_lutra_executorch_*")
  elseif(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
    target_link_options(lutra_executorch_python PRIVATE LINKER:--exclude-libs,ALL)
  endif()
  # The package loads it by this name on every system.
  set_target_properties(lutra_executorch_python PROPERTIES
    PREFIX lib OUTPUT_NAME kernels SUFFIX .so WINDOWS_EXPORT_ALL_SYMBOLS ON)
  install(TARGETS lutra_executorch_python DESTINATION lutra_executorch)
endif()
