add_executable(spell_worker spell_worker.c)
target_include_directories(spell_worker PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(spell_worker PRIVATE gpuerg::gpuerg)
