# Defines lutra::shared and lutra::static, and lutra::lutra as one of them. lutra_USE_STATIC_LIBS
# says which. Where it is not set, a CMake build's BUILD_SHARED_LIBS did, and the tarball's is shared.
#
# lutra::standalone_shared, lutra::standalone_static and lutra::standalone are the same for the form
# that needs neither pthreadpool nor cpuinfo.
if(TARGET lutra::standalone)
  return()
endif()
include("${CMAKE_CURRENT_LIST_DIR}/lutra-targets.cmake")

function(_lutra_choose_linkage target shared static)
  set(chosen ${shared})
  if(TARGET ${static})
    get_target_property(is_static ${static} LUTRA_IS_DEFAULT)
    if(DEFINED lutra_USE_STATIC_LIBS)
      set(is_static "${lutra_USE_STATIC_LIBS}")
    endif()
    if(is_static OR NOT TARGET ${shared})
      set(chosen ${static})
    endif()
  endif()
  if(TARGET ${chosen})
    add_library(${target} INTERFACE IMPORTED)
    set_target_properties(${target} PROPERTIES INTERFACE_LINK_LIBRARIES ${chosen})
  endif()
endfunction()

_lutra_choose_linkage(lutra::lutra lutra::shared lutra::static)
_lutra_choose_linkage(lutra::standalone lutra::standalone_shared lutra::standalone_static)
