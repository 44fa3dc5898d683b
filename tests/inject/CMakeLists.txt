if(NOT TARGET gpuerg_inject)
  return()
endif()

gpuerg_add_pytests(inject)

add_executable(traced_program traced_program.c)
set_target_properties(traced_program PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_include_directories(traced_program PRIVATE
  ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(traced_program PRIVATE gpuerg_static)
