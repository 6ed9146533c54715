# Makes the libraries of one form from the objects that both forms share.

# BUILD_SHARED_LIBS says which linkage lutra::lutra and lutra::standalone have.
if(BUILD_SHARED_LIBS)
  set(default_linkage shared)
else()
  set(default_linkage static)
endif()
get_property(has_shared_libraries GLOBAL PROPERTY TARGET_SUPPORTS_SHARED_LIBS)
set(linkages static)
if(has_shared_libraries OR BUILD_SHARED_LIBS)
  list(APPEND linkages shared)
endif()

# A DLL exports the header's calls by this list, so that the same objects serve a static library.
if(WIN32)
  file(READ "${PROJECT_SOURCE_DIR}/include/lutra.h" header)
  string(REGEX MATCHALL "\nLUTRA_API [^(]+" calls "${header}")
  list(TRANSFORM calls REPLACE ".*[ *\n](lutra_[a-z0-9_]+)$" "\\1")
  list(JOIN calls "\n" calls)
  file(CONFIGURE OUTPUT "${generated}/exports.def" CONTENT "EXPORTS\n${calls}\n")
endif()

# Defines lutra::<alias>, lutra::<prefix>shared and lutra::<prefix>static, for the library `name`.
function(lutra_add_form name alias prefix)
  cmake_parse_arguments(PARSE_ARGV 3 form "" "" "SOURCES;LINK")
  foreach(linkage IN LISTS linkages)
    string(COMPARE EQUAL ${linkage} ${default_linkage} is_default)
    string(TOUPPER ${linkage} type)
    set(target ${name}_${linkage})
    if(is_default)
      set(target ${name})
    endif()
    add_library(${target} ${type} $<TARGET_OBJECTS:lutra_objects> ${form_SOURCES})
    add_library(lutra::${prefix}${linkage} ALIAS ${target})
    # No release breaks the one before, so the SOVERSION stays.
    set_target_properties(${target} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
      EXPORT_NAME ${prefix}${linkage} LUTRA_IS_DEFAULT ${is_default} EXPORT_PROPERTIES LUTRA_IS_DEFAULT)
    # With Visual Studio's names, a static library and a DLL's import library would be one file.
    if(NOT CMAKE_IMPORT_LIBRARY_SUFFIX STREQUAL CMAKE_STATIC_LIBRARY_SUFFIX)
      set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
    endif()
    target_include_directories(${target} INTERFACE
      "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
    target_link_libraries(${target} ${form_LINK})
    if(UNIX)
      target_link_libraries(${target} PRIVATE m)
    endif()
    if(linkage STREQUAL "shared" AND WIN32)
      target_sources(${target} PRIVATE "${generated}/exports.def")
    elseif(linkage STREQUAL "shared" AND CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
      target_link_options(${target} PRIVATE "LINKER:--version-script=${PROJECT_SOURCE_DIR}/tools/package/exports.lds")
    endif()
    # A parent project's own pthreadpool may not be fit for the other linkage, so it gets only one.
    if(LUTRA_INSTALL AND (is_default OR is_top_level))
      install(TARGETS ${target} EXPORT lutra)
    else()
      set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
    endif()
  endforeach()
  add_library(lutra::${alias} ALIAS ${name})
endfunction()
