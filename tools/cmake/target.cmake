# What is being built for, and whether Lutra can be.
include(CheckCSourceCompiles)

# The names that Bazel has for the CPU, the OS and the compiler. The compiler is asked for the CPU,
# since CMAKE_SYSTEM_PROCESSOR has many spellings and knows nothing of -m32 or -arch.
function(lutra_find_facts result)
  if(CMAKE_OSX_ARCHITECTURES MATCHES ";")
    message(FATAL_ERROR "Lutra has other sources for each CPU, so CMAKE_OSX_ARCHITECTURES must "
      "name only one. Build once for each, and join the libraries with lipo.")
  endif()
  string(TOLOWER "${CMAKE_SYSTEM_NAME}" facts)
  if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
    list(APPEND facts gcc)
  elseif(CMAKE_C_COMPILER_ID MATCHES "Clang|LLVM")
    list(APPEND facts clang)
  endif()

  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  set(CMAKE_REQUIRED_QUIET ON)
  set(cpus x86_64 aarch64 hexagon armv7 x86_32 riscv64 wasm32)
  # With another compiler, the last two are CPUs like any other, and get the scalar kernels.
  set(macros __x86_64__ __aarch64__ __hexagon__ __arm__ __i386__
    "__riscv_xlen == 64 && __linux__ && __clang_major__ >= 20 ? 1 : -1"
    "__wasm32__ && __clang_major__ >= 20 ? 1 : -1")
  foreach(cpu macro IN ZIP_LISTS cpus macros)
    check_c_source_compiles("extern int is_defined[${macro}];" lutra_is_${cpu})
    if(lutra_is_${cpu})
      list(APPEND facts ${cpu})
      break()
    endif()
  endforeach()
  set(${result} ${facts} PARENT_SCOPE)
endfunction()

# Gives the sentence of requirements.h now. In the build, a kernel's errors could come first.
function(lutra_check_requirements facts)
  set(source "${PROJECT_SOURCE_DIR}/src/platform/cpu.c")
  set(options "")
  if(facts MATCHES "gcc|clang")
    get_source_file_property(options "${source}" COMPILE_OPTIONS)
  endif()
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  try_compile(lutra_compiles "${PROJECT_BINARY_DIR}/requirements" "${source}"
    CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${PROJECT_SOURCE_DIR};${generated}"
    COMPILE_DEFINITIONS ${options}
    OUTPUT_VARIABLE output)
  if(NOT lutra_compiles)
    if(output MATCHES "error[^\n\"]*\"([^\n\"]*Lutra[^\n\"]*)\"")
      set(output "${CMAKE_MATCH_1}")
    endif()
    message(FATAL_ERROR "${output}")
  endif()
endfunction()
