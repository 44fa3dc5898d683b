if(NOT TARGET gpuerg_inject)
  return()
endif()

gpuerg_add_pytests(trace)

add_executable(traced_program traced_program.c)
set_target_properties(traced_program PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_include_directories(traced_program PRIVATE
  ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(traced_program PRIVATE gpuerg_static)

# One of CUPTI's headers includes C++'s <string>, and uses nothing of it.
file(CONFIGURE OUTPUT for_c/string CONTENT "")

# compare_with_cupti(MAJOR LIBRARY_FOLDER INCLUDE_FOLDER...)
function(compare_with_cupti major library_folder)
  gpuerg_add_test(cupti_${major}_declarations SOURCES test_declarations.c
    ENVIRONMENT TEST_CUPTI=${library_folder}/libcupti.so.${major})
  if(EXISTS ${library_folder}/libcupti.so.${major})
    target_compile_definitions(test_cupti_${major}_declarations PRIVATE TEST_CUDA_MAJOR=${major})
    target_include_directories(test_cupti_${major}_declarations SYSTEM PRIVATE ${ARGN}
      ${CMAKE_CURRENT_BINARY_DIR}/for_c)
  endif()
endfunction()

# scripts/test installs them. CUDA 12's wheels lack crt/, and CUDA 13's serves.
set(wheels ${PROJECT_SOURCE_DIR}/.venv/cupti/nvidia)
compare_with_cupti(13 ${wheels}/cu13/lib ${wheels}/cu13/include)
compare_with_cupti(12 ${wheels}/cuda_cupti/lib ${wheels}/cuda_cupti/include
  ${wheels}/cuda_runtime/include ${wheels}/nvtx/include ${wheels}/cu13/include)

set(cubin ${CMAKE_CURRENT_BINARY_DIR}/side_effects.cubin)
set(trace ${PROJECT_SOURCE_DIR}/trace)
gpuerg_add_test(trace_modules SOURCES test_modules.c ${trace}/cupti/replay/modules.c
  ENVIRONMENT TEST_CUBIN=${cubin})
target_include_directories(test_trace_modules PRIVATE ${trace})
find_program(GPUERG_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES bin)
if(GPUERG_NVCC)
  add_custom_command(OUTPUT ${cubin} DEPENDS side_effects.cu
    COMMAND ${GPUERG_NVCC} -arch=sm_90 -cubin -o ${cubin} ${CMAKE_CURRENT_SOURCE_DIR}/side_effects.cu)
  target_sources(test_trace_modules PRIVATE ${cubin})
endif()

gpuerg_add_test(trace_repeats SOURCES test_repeats.c ${trace}/sites/repeats.c ${trace}/sites/memo.c)
target_include_directories(test_trace_repeats PRIVATE ${trace})
