# Defines lutra::shared and lutra::static. lutra::lutra is the shared library, or the static one if
# lutra_USE_STATIC_LIBS is set. A pthreadpool or cpuinfo target that the project has is used in place
# of the system's library.
if(TARGET lutra::lutra)
  return()
endif()

get_filename_component(_lutra_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
string(REPLACE "-l" "" _lutra_public "@PUBLIC_LIBRARIES@")
string(REPLACE "-l" "" _lutra_private "@PRIVATE_LIBRARIES@")
separate_arguments(_lutra_private)

add_library(lutra::shared SHARED IMPORTED)
set_target_properties(lutra::shared PROPERTIES
  IMPORTED_LOCATION "${_lutra_prefix}/lib/liblutra.so.@VERSION@"
  IMPORTED_SONAME "liblutra.so.0"
  INTERFACE_INCLUDE_DIRECTORIES "${_lutra_prefix}/include"
  INTERFACE_LINK_LIBRARIES "${_lutra_public}")

add_library(lutra::static STATIC IMPORTED)
set_target_properties(lutra::static PROPERTIES
  IMPORTED_LOCATION "${_lutra_prefix}/lib/liblutra.a"
  INTERFACE_INCLUDE_DIRECTORIES "${_lutra_prefix}/include"
  INTERFACE_LINK_LIBRARIES "${_lutra_public};${_lutra_private}")

add_library(lutra::lutra INTERFACE IMPORTED)
if(lutra_USE_STATIC_LIBS)
  set_target_properties(lutra::lutra PROPERTIES INTERFACE_LINK_LIBRARIES lutra::static)
else()
  set_target_properties(lutra::lutra PROPERTIES INTERFACE_LINK_LIBRARIES lutra::shared)
endif()

unset(_lutra_prefix)
unset(_lutra_public)
unset(_lutra_private)
