# Builds the library for a CMake project: see docs/embedding.md. The tests are Bazel's.
cmake_minimum_required(VERSION 3.19...3.31)

file(STRINGS include/lutra.h version REGEX "^#define LUTRA_VERSION_")
string(REGEX MATCHALL "[0-9]+" version "${version}")
list(JOIN version . version)
project(lutra VERSION ${version} LANGUAGES C)

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" is_top_level)
set(LUTRA_WITHOUT "" CACHE STRING "The ISAs to leave out, with those above them, such as avx512")
option(LUTRA_INSTALL "Install Lutra with the project" ${is_top_level})
if(is_top_level AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

include(GNUInstallDirs)
include(tools/cmake/sources.cmake)
set(generated "${PROJECT_BINARY_DIR}/generated")
lutra_read_sources("${generated}"
  common_sources=//src:src
  default_sources=//src/platform:default
  standalone_sources=//src/platform:standalone)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
include_directories(BEFORE "${generated}" .)
if(WIN32 AND BUILD_SHARED_LIBS)
  add_compile_definitions("LUTRA_API=__declspec(dllexport)")
endif()

add_library(lutra_objects OBJECT ${common_sources})

function(lutra_add_form target name)
  add_library(${target} $<TARGET_OBJECTS:lutra_objects> ${ARGN})
  add_library(lutra::${name} ALIAS ${target})
  # No release breaks the one before, so the SOVERSION stays.
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} VERSION ${version} SOVERSION 0)
  target_include_directories(${target} INTERFACE
    "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
  if(NOT WIN32)
    target_link_libraries(${target} PRIVATE m)
  endif()
  if(LUTRA_INSTALL)
    install(TARGETS ${target} EXPORT lutra)
  else()
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

lutra_add_form(lutra_standalone standalone ${standalone_sources})

include(tools/cmake/dependencies.cmake)
lutra_find_dependency(pthreadpool)
if(lutra_is_x86_64)
  lutra_find_dependency(cpuinfo)
endif()
if(missing_dependencies)
  message(STATUS "Lutra: there is no lutra::lutra without ${missing_dependencies}, only lutra::standalone")
else()
  lutra_add_form(lutra lutra ${default_sources})
  target_link_libraries(lutra PUBLIC ${pthreadpool_library} PRIVATE ${cpuinfo_library})
endif()

if(LUTRA_INSTALL)
  set(VERSION ${version})
  configure_file(tools/package/lutra-config-version.cmake . @ONLY)
  set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/lutra)
  install(EXPORT lutra NAMESPACE lutra:: FILE lutra-config.cmake DESTINATION ${config_folder})
  install(FILES "${PROJECT_BINARY_DIR}/lutra-config-version.cmake" DESTINATION ${config_folder})
  install(FILES include/lutra.h TYPE INCLUDE)
endif()
