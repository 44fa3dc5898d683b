# The library is preloaded into programs that have no sanitizer, too.
add_compile_options(-fno-sanitize=all)
add_link_options(-fno-sanitize=all)

gpuerg_add_fake(fake_clock FOLDER clock FILE libfake-clock.so SOURCES preload.c)
target_link_libraries(fake_clock PRIVATE ${CMAKE_DL_LIBS})
# Its functions call each other also where it is loaded after libc.
target_link_options(fake_clock PRIVATE LINKER:-Bsymbolic)

add_executable(simulate simulate.c threads.c)
set_target_properties(simulate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${GPUERG_FAKES}/clock)
target_include_directories(simulate PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(simulate PRIVATE FAKE_CLOCK_LIBRARY="$<TARGET_FILE:fake_clock>")
add_dependencies(simulate fake_clock)

gpuerg_add_pytests(clock)
