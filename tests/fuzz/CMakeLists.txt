if(NOT TARGET gpuerg_commands)
  return()
endif()

# One program holds every target. The fuzz preset links it with libFuzzer, for scripts/fuzz.
file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/replay\\.c$")
add_executable(fuzzer ${sources})
set_target_properties(fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_include_directories(fuzzer PRIVATE
  ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/trace)
target_link_libraries(fuzzer PRIVATE gpuerg_commands gpuerg_static)
target_link_options(fuzzer PRIVATE LINKER:--wrap=exit)
if(GPUERG_LIBFUZZER)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
  return()
endif()

# The other builds run each seed once.
target_sources(fuzzer PRIVATE replay.c)
file(GLOB folders CONFIGURE_DEPENDS seeds/*)
foreach(folder ${folders})
  cmake_path(GET folder FILENAME target)
  file(GLOB seeds CONFIGURE_DEPENDS ${folder}/*)
  add_test(NAME fuzz_${target} COMMAND fuzzer --target=${target} ${seeds})
  set_tests_properties(fuzz_${target} PROPERTIES TIMEOUT 300)
endforeach()
