# Linked into each fake driver, and into tests that load the simulated GPUs or want the truth.
find_package(Threads REQUIRED)
add_library(fake_board STATIC keys.c limiter.c load.c)
set_target_properties(fake_board PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  C_VISIBILITY_PRESET hidden
  ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(fake_board PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fake_board PUBLIC Threads::Threads m)
# Whatever uses the boards may run on the simulated clock.
add_dependencies(fake_board simulate)
target_compile_definitions(fake_board INTERFACE SIMULATE="$<TARGET_FILE:simulate>")
