target_sources(gpuerg_objects PRIVATE message.c reading.c)
target_sources(gpuerg_tuner_objects PRIVATE
  candidates.c
  compilers.c
  course.c
  headers.c
  journal.c
  problem.c
  process.c
  runner.c
  stages.c
  tuner.c
)

# The program that process.c embeds.
add_executable(gpuerg_tuner_worker $<TARGET_OBJECTS:gpuerg_objects>
  worker/buffers.c worker/compile.c worker/main.c worker/reading.c worker/trial.c)
target_link_libraries(gpuerg_tuner_worker PRIVATE Threads::Threads m ${CMAKE_DL_LIBS})
target_link_options(gpuerg_tuner_worker PRIVATE LINKER:--gc-sections)
gpuerg_embed(gpuerg_tuner_worker gpuerg_tuner_objects process.c ERGI_TUNER_WORKER_FILE)
