# Takes the sources and their options from Bazel's files, so that each is listed once.

# A source's own options come last on the command line, and so override the parent project's.
function(lutra_add_sources list sources options definitions)
  # Bazel's own defaults, and the other ways that a CMake project has to change the results.
  list(APPEND options -fno-lto)
  if(NOT CMAKE_CONFIGURATION_TYPES AND NOT CMAKE_BUILD_TYPE MATCHES "^(Debug|MinSizeRel)$")
    list(APPEND options -O2)
  endif()
  if("gcc" IN_LIST facts)
    list(APPEND options -fno-single-precision-constant)
  else()
    list(APPEND options -Wno-unused-command-line-argument)
  endif()
  if("hexagon" IN_LIST facts)
    # HVX's own floats do not round as IEEE's do.
    list(APPEND options -fno-vectorize -fno-slp-vectorize)
  endif()
  if(NOT LUTRA_WARNINGS)
    list(APPEND options -w)
  endif()
  if(CMAKE_C_COMPILER_FRONTEND_VARIANT STREQUAL "MSVC")
    list(TRANSFORM options PREPEND /clang:)
  endif()
  if(sources)
    set_source_files_properties(${sources} PROPERTIES
      COMPILE_OPTIONS "${options}" COMPILE_DEFINITIONS "${definitions}")
    set(${list} ${${list}} ${sources} PARENT_SCOPE)
  endif()
endfunction()

# Writes the generated sources, and sets common_sources, default_sources and standalone_sources.
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
execute_process(
  COMMAND "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_LIST_DIR}/generate.py"
    common_sources=//src:src
    default_sources=//src/platform:default
    standalone_sources=//src/platform:standalone
    --output "${generated}" --facts ${facts} --without ${LUTRA_WITHOUT}
  COMMAND_ERROR_IS_FATAL ANY)
include("${generated}/sources.cmake")
