add_executable(record_flood record_flood.c)
target_link_libraries(record_flood PRIVATE gpuerg::gpuerg)

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  add_executable(kernel_mix kernel_mix.cu)
  # The project's warning options are the C compiler's.
  set_target_properties(kernel_mix PROPERTIES COMPILE_OPTIONS "" CUDA_ARCHITECTURES "75-virtual;90")
endif()
