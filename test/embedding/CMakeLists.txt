# A user's project that links with each target which the tarball and an install both have.
cmake_minimum_required(VERSION 3.16)
project(user C CXX)
find_package(lutra 0.1 REQUIRED)

foreach(name IN ITEMS lutra shared static standalone standalone_shared standalone_static)
  add_executable(${name} user.c)
  set_target_properties(${name} PROPERTIES C_STANDARD 99)
  target_link_libraries(${name} lutra::${name})
  if(name MATCHES standalone)
    target_compile_definitions(${name} PRIVATE STANDALONE)
  endif()
endforeach()

configure_file(user.c user.cc COPYONLY)
add_executable(from_cxx "${CMAKE_CURRENT_BINARY_DIR}/user.cc")
target_link_libraries(from_cxx lutra::lutra)
