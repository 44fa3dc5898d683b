add_executable(scale_bench board.c growth.c live.c main.c usage.c week.c
  ${PROJECT_SOURCE_DIR}/tests/model/sensor.c)
target_include_directories(scale_bench PRIVATE
  ${PROJECT_SOURCE_DIR}/examples ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(scale_bench PRIVATE gpuerg::gpuerg m)
