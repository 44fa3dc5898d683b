gpuerg_add_test(tuner_space SOURCES test_space.c)
gpuerg_add_test(tuner_race SOURCES test_race.c)
gpuerg_add_test(tuner_guide SOURCES test_guide.c)
gpuerg_add_test(tuner_readings SOURCES test_readings.c)
gpuerg_add_test(tuner_library SIMULATED SOURCES test_library.c ENVIRONMENT
  LD_LIBRARY_PATH=${GPUERG_FAKES}/nvml:${GPUERG_FAKES}/cuda
  FAKE_GPU_LOAD=${CMAKE_CURRENT_BINARY_DIR}/load)
add_test(NAME tuner_fresh_load COMMAND ${CMAKE_COMMAND} -E rm -f ${CMAKE_CURRENT_BINARY_DIR}/load)
set_tests_properties(tuner_fresh_load PROPERTIES FIXTURES_SETUP tuner_load)
set_tests_properties(tuner_library PROPERTIES FIXTURES_REQUIRED tuner_load)

# For bench/tuner/measure_guide.py.
add_executable(replay_search replay_search.c)
set_target_properties(replay_search PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_include_directories(replay_search PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(replay_search PRIVATE gpuerg_static m)
