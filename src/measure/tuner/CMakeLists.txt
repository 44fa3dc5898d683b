target_sources(gpuerg_objects PRIVATE message.c)
target_sources(gpuerg_tuner_objects PRIVATE
  compilers.c
  journal.c
  problem.c
  process.c
  runner.c
  search.c
  tuner.c
)

# The program that process.c embeds.
add_executable(gpuerg_tuner_worker $<TARGET_OBJECTS:gpuerg_objects>
  worker/buffers.c worker/compile.c worker/main.c worker/reading.c worker/trial.c)
target_include_directories(gpuerg_tuner_worker PRIVATE ../.. ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(gpuerg_tuner_worker PRIVATE Threads::Threads m ${CMAKE_DL_LIBS})
target_link_options(gpuerg_tuner_worker PRIVATE -s LINKER:--gc-sections)
set_target_properties(gpuerg_tuner_worker PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY $<1:${CMAKE_CURRENT_BINARY_DIR}>)
set(worker_file ${CMAKE_CURRENT_BINARY_DIR}/gpuerg_tuner_worker)
add_dependencies(gpuerg_tuner_objects gpuerg_tuner_worker)
set_source_files_properties(process.c TARGET_DIRECTORY gpuerg_tuner_objects PROPERTIES
  COMPILE_DEFINITIONS ERGI_TUNER_WORKER_FILE="${worker_file}"
  COMPILE_OPTIONS -fno-lto
  OBJECT_DEPENDS ${worker_file})
