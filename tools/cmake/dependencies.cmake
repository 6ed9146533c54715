# Sets <name>_library to the parent project's target of that name, or else to the system's library.
# If there is neither, adds the name to missing_dependencies.
function(lutra_find_dependency name)
  set(library ${name})
  if(NOT TARGET ${name})
    find_path(LUTRA_${name}_INCLUDE_DIR ${name}.h)
    find_library(LUTRA_${name}_LIBRARY ${name})
    if(NOT LUTRA_${name}_INCLUDE_DIR OR NOT LUTRA_${name}_LIBRARY)
      set(missing_dependencies ${missing_dependencies} ${name} PARENT_SCOPE)
      return()
    endif()
    set(library lutra_system_${name})
    add_library(${library} UNKNOWN IMPORTED GLOBAL)
    set_target_properties(${library} PROPERTIES
      IMPORTED_LOCATION "${LUTRA_${name}_LIBRARY}"
      INTERFACE_INCLUDE_DIRECTORIES "${LUTRA_${name}_INCLUDE_DIR}")
  endif()
  # Once installed, the bare name is the user's target if there is one, and otherwise a -l option.
  set(${name}_library "$<BUILD_INTERFACE:${library}>" "$<INSTALL_INTERFACE:${name}>" PARENT_SCOPE)
endfunction()

# Not the parent project's variables of these names.
set(missing_dependencies "")
set(cpuinfo_library "")
