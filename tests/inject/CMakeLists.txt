if(NOT TARGET gpuerg_inject)
  return()
endif()

gpuerg_add_pytests(inject)

add_executable(traced_program traced_program.c)
set_target_properties(traced_program PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_include_directories(traced_program PRIVATE
  ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(traced_program PRIVATE gpuerg_static)

# CUDA 12's headers are those of the Python package nvidia-cuda-cupti-cu12.
find_path(CUDA_HEADERS cuda.h HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES include)
file(GLOB packages ${PROJECT_SOURCE_DIR}/.venv/lib/python*/site-packages/nvidia/cuda_cupti/include)
find_path(CUPTI_HEADERS cupti.h HINTS ${CUDA_HEADERS} ${CUDA_HEADERS}/../extras/CUPTI/include)
find_path(CUPTI_12_HEADERS cupti.h PATHS ${packages} NO_DEFAULT_PATH)
foreach(version CUPTI CUPTI_12)
  string(TOLOWER ${version}_declarations name)
  gpuerg_add_test(${name} SOURCES test_declarations.c)
  if(${version}_HEADERS AND CUDA_HEADERS)
    target_include_directories(test_${name} SYSTEM PRIVATE ${${version}_HEADERS} ${CUDA_HEADERS})
  endif()
endforeach()

set(cubin ${CMAKE_CURRENT_BINARY_DIR}/side_effects.cubin)
set(inject ${PROJECT_SOURCE_DIR}/inject)
gpuerg_add_test(inject_modules SOURCES test_modules.c ${inject}/replay/modules.c ${inject}/table.c
  ENVIRONMENT TEST_CUBIN=${cubin})
target_include_directories(test_inject_modules PRIVATE ${inject})
find_program(GPUERG_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES bin)
if(GPUERG_NVCC)
  add_custom_command(OUTPUT ${cubin} DEPENDS side_effects.cu
    COMMAND ${GPUERG_NVCC} -arch=sm_90 -cubin -o ${cubin} ${CMAKE_CURRENT_SOURCE_DIR}/side_effects.cu)
  target_sources(test_inject_modules PRIVATE ${cubin})
endif()
