# What ctest runs: that this compiler's build works, in plain C. The suites are Bazel's.
function(lutra_add_test name source library)
  add_executable(${name} ${source})
  target_link_libraries(${name} ${library})
  add_test(NAME ${name} COMMAND ${name})
endfunction()

# Beside the DLLs, where Windows looks for them.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

lutra_add_test(standalone_test embedding/user.c lutra::standalone)
target_compile_definitions(standalone_test PRIVATE STANDALONE)

if(TARGET lutra::lutra)
  lutra_add_test(pthreadpool_test embedding/user.c lutra::lutra)
endif()

# It knows how to make these CPUs flush to zero.
if(facts MATCHES "x86_64|aarch64|armv7")
  lutra_add_test(float_settings_test platforms/float_settings.c lutra::standalone)
  target_link_libraries(float_settings_test $<$<BOOL:${UNIX}>:m>)
endif()
