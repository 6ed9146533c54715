# The tarball's four libraries. An install from CMake has a generated file in place of this one.
# A pthreadpool or cpuinfo target that the project has is used in place of the system's library.

# public and private are -l options: those that every link needs, and those that a static one adds.
function(_lutra_add_form file shared static public private)
  get_filename_component(prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  string(REPLACE "-l" "" shared_needs "${public}")
  string(REPLACE "-l" "" static_needs "${public} ${private}")
  separate_arguments(shared_needs UNIX_COMMAND "${shared_needs}")
  separate_arguments(static_needs UNIX_COMMAND "${static_needs}")

  add_library(${shared} SHARED IMPORTED)
  set_target_properties(${shared} PROPERTIES
    IMPORTED_LOCATION "${prefix}/lib/${file}.so.@VERSION@"
    IMPORTED_SONAME "${file}.so.0"
    INTERFACE_INCLUDE_DIRECTORIES "${prefix}/include"
    INTERFACE_LINK_LIBRARIES "${shared_needs}")

  add_library(${static} STATIC IMPORTED)
  set_target_properties(${static} PROPERTIES
    IMPORTED_LOCATION "${prefix}/lib/${file}.a"
    INTERFACE_INCLUDE_DIRECTORIES "${prefix}/include"
    INTERFACE_LINK_LIBRARIES "${static_needs}")
endfunction()

_lutra_add_form(liblutra lutra::shared lutra::static "@PUBLIC_LIBRARIES@" "@PRIVATE_LIBRARIES@")
_lutra_add_form(liblutra_standalone lutra::standalone_shared lutra::standalone_static "" "-lm")
