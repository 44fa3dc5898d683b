add_executable(record_flood record_flood.c)
target_link_libraries(record_flood PRIVATE gpuerg::gpuerg)

add_library(bare_cupti MODULE bare_cupti.c)
target_include_directories(bare_cupti PRIVATE
  ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(bare_cupti PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(bare_cupti PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  add_executable(kernel_mix kernel_mix.cu)
  add_executable(counters_stress counters_stress.cu)
  target_link_libraries(counters_stress PRIVATE ${CMAKE_DL_LIBS})
  # The project's warning options are the C compiler's.
  set_target_properties(kernel_mix counters_stress PROPERTIES
    COMPILE_OPTIONS "" CUDA_ARCHITECTURES "75-virtual;90")
endif()
