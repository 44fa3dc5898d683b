if(NOT TARGET gpuerg_command)
  return()
endif()

gpuerg_add_pytests(cli)

add_executable(region_sender sender.c)
set_target_properties(region_sender PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_include_directories(region_sender PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(region_sender PRIVATE gpuerg_static fake_board)
gpuerg_add_test(cli_parsers SOURCES test_parsers.c LIBRARIES gpuerg_commands)
gpuerg_add_test(cli_tracer SOURCES test_tracer.c LIBRARIES gpuerg_commands)
gpuerg_add_test(cli_secrets SOURCES test_secrets.c LIBRARIES gpuerg_commands)
