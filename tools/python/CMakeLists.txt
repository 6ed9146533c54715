# The compiled part of the Python package. pip runs this, as pyproject.toml at the root tells it to.
cmake_minimum_required(VERSION 3.19...3.31)
project(lutra_python LANGUAGES C CXX)

# As Bazel builds the library.
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

add_subdirectory(../.. lutra)
# The module exports none of the library, so it cannot be mixed up with another copy in the process.
set_property(DIRECTORY ../.. APPEND PROPERTY COMPILE_DEFINITIONS LUTRA_API=)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
find_package(nanobind CONFIG REQUIRED)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS core/*.cc)
nanobind_add_module(_core NB_DOMAIN lutra NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_core PRIVATE lutra::standalone Threads::Threads)
# Debian keeps an older NumPy's headers among Python's.
target_include_directories(_core SYSTEM BEFORE PRIVATE ${Python_NumPy_INCLUDE_DIRS})
target_compile_definitions(_core PRIVATE LUTRA_API=)
target_compile_options(_core PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-Wall -Wextra>)
# As one file it compiles in a third of the time, and its small functions are inlined.
set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
install(TARGETS _core LIBRARY DESTINATION lutra)
