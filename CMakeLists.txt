# Builds the library for a CMake project: see docs/embedding.md.
cmake_minimum_required(VERSION 3.19...3.31)

file(STRINGS include/lutra.h version REGEX "^#define LUTRA_VERSION_")
string(REGEX MATCHALL "[0-9]+" version "${version}")
list(JOIN version . version)
project(lutra VERSION ${version} LANGUAGES C)

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" is_top_level)
set(LUTRA_WITHOUT "" CACHE STRING "The ISAs to leave out, with those above them, such as avx512")
option(LUTRA_INSTALL "Install Lutra with the project" ${is_top_level})
option(LUTRA_WARNINGS "Show the compiler's warnings about Lutra's sources" ${is_top_level})

include(GNUInstallDirs)
include(tools/cmake/target.cmake)
lutra_find_facts(facts)
set(generated "${PROJECT_BINARY_DIR}/generated")
include(tools/cmake/sources.cmake)
lutra_check_requirements("${facts}")

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_UNITY_BUILD OFF)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
include_directories(BEFORE "${PROJECT_SOURCE_DIR}" "${generated}")

add_library(lutra_objects OBJECT ${common_sources})

include(tools/cmake/libraries.cmake)
lutra_add_form(lutra_standalone standalone standalone_ SOURCES ${standalone_sources})

include(tools/cmake/dependencies.cmake)
lutra_find_dependency(pthreadpool)
if("x86_64" IN_LIST facts)
  lutra_find_dependency(cpuinfo)
endif()
if(missing_dependencies)
  list(JOIN missing_dependencies " and " missing_dependencies)
  message(STATUS "Lutra: there is no lutra::lutra without ${missing_dependencies}, only lutra::standalone")
else()
  lutra_add_form(lutra lutra "" SOURCES ${default_sources}
    LINK PUBLIC ${pthreadpool_library} PRIVATE ${cpuinfo_library})
endif()

if(LUTRA_INSTALL)
  set(VERSION ${version})
  configure_file(tools/package/lutra-config-version.cmake . @ONLY)
  set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/lutra)
  install(EXPORT lutra NAMESPACE lutra:: FILE lutra-targets.cmake DESTINATION ${config_folder})
  install(FILES tools/package/lutra-config.cmake "${PROJECT_BINARY_DIR}/lutra-config-version.cmake"
    DESTINATION ${config_folder})
  install(FILES include/lutra.h TYPE INCLUDE)
  install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/lutra)
endif()

if(is_top_level AND NOT CMAKE_CROSSCOMPILING)
  enable_testing()
  add_subdirectory(test)
endif()
