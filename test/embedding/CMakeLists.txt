cmake_minimum_required(VERSION 3.16)
project(user C CXX)
find_package(lutra 0.1 REQUIRED)

configure_file(user.c user.cc COPYONLY)
add_executable(from_c user.c)
add_executable(from_cxx "${CMAKE_CURRENT_BINARY_DIR}/user.cc")
set_target_properties(from_c PROPERTIES C_STANDARD 99)
target_link_libraries(from_c lutra::lutra)
target_link_libraries(from_cxx lutra::lutra)

add_executable(standalone user.c)
target_compile_definitions(standalone PRIVATE STANDALONE)
target_link_libraries(standalone lutra::standalone)
