add_executable(fixed_work fixed_work.c)
target_include_directories(fixed_work PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(fixed_work PRIVATE gpuerg::gpuerg)
