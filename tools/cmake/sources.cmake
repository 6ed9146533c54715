# Takes the sources and their options from Bazel's files, so that each is listed once.
include(CheckCSourceCompiles)

# The names that tools/toolchains/BUILD.bazel has for the CPU, the OS and the compiler. The compiler
# is asked, since CMAKE_SYSTEM_PROCESSOR has many spellings and knows nothing of -m32 or -arch.
function(lutra_find_facts result)
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  set(CMAKE_REQUIRED_QUIET ON)
  set(facts)
  foreach(cpu x86_64 aarch64 hexagon)
    check_c_source_compiles("extern int has_cpu[__${cpu}__];" lutra_is_${cpu})
    if(lutra_is_${cpu})
      list(APPEND facts ${cpu})
      break()
    endif()
  endforeach()
  if(CMAKE_C_COMPILER_ID MATCHES Clang)
    list(APPEND facts clang)
  endif()
  set(${result} ${facts} PARENT_SCOPE)
endfunction()

# A source's own options come last on the command line, and so override the parent project's.
function(lutra_add_sources list sources options definitions)
  if(sources)
    set_source_files_properties(${sources} PROPERTIES
      COMPILE_OPTIONS "${options}" COMPILE_DEFINITIONS "${definitions}")
    set(${list} ${${list}} ${sources} PARENT_SCOPE)
  endif()
endfunction()

# Takes NAME=LABEL pairs, as generate.py does, and writes the generated sources under `output`.
macro(lutra_read_sources output)
  find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
  lutra_find_facts(lutra_facts)
  execute_process(
    COMMAND "${Python3_EXECUTABLE}" -B "${lutra_SOURCE_DIR}/tools/cmake/generate.py" ${ARGN}
      --output "${output}" --facts ${lutra_facts} --without ${LUTRA_WITHOUT}
    COMMAND_ERROR_IS_FATAL ANY)
  include("${output}/sources.cmake")
endmacro()
