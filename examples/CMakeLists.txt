set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)

foreach(name launch monitor regions)
  add_executable(example_${name} ${name}.c)
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(example_${name} PRIVATE gpuerg::gpuerg)
endforeach()

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  add_executable(example_cuda_stream cuda_stream.cu)
  # The project's warning options are the C compiler's.
  set_target_properties(example_cuda_stream PROPERTIES OUTPUT_NAME cuda_stream COMPILE_OPTIONS "")
  target_link_libraries(example_cuda_stream PRIVATE gpuerg::gpuerg)
endif()
