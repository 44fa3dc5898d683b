add_executable(bench_occupancy agreement.c bandwidth.c main.c sections.c speed.c)
set_target_properties(bench_occupancy PROPERTIES
  OUTPUT_NAME occupancy
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(bench_occupancy PRIVATE ..)
target_link_libraries(bench_occupancy PRIVATE gpuerg m ${CMAKE_DL_LIBS})

find_path(CUDA_OCCUPANCY_INCLUDE cuda_occupancy.h
  HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES include)
if(CUDA_OCCUPANCY_INCLUDE)
  target_include_directories(bench_occupancy SYSTEM PRIVATE ${CUDA_OCCUPANCY_INCLUDE})
endif()
