set(no_drivers OCL_ICD_VENDORS=${CMAKE_CURRENT_BINARY_DIR} GPUERG_SYSFS_ROOT=${CMAKE_CURRENT_BINARY_DIR})

gpuerg_add_test(conformance
  SOURCES conformance.c fixture.c cache_cases.c cuda_cases.c event_cases.c kernel_cases.c
    memory_cases.c opencl_cases.c result_cases.c
  LIBRARIES ${CMAKE_DL_LIBS}
  ENVIRONMENT PATH=$ENV{PATH}:/usr/local/cuda/bin)
# fixture.c embeds the kernels, so that the program runs from any folder.
file(GLOB embedded kernels.* signatures.ptx)
set_source_files_properties(fixture.c PROPERTIES
  OBJECT_DEPENDS "${embedded}"
  COMPILE_DEFINITIONS KERNEL_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

add_test(NAME conformance_fake_cuda COMMAND test_conformance --api-only --framework cuda)
set_tests_properties(conformance_fake_cuda PROPERTIES TIMEOUT 300 ENVIRONMENT
  "LD_LIBRARY_PATH=${GPUERG_FAKES}/cuda;PATH=$ENV{PATH}:/usr/local/cuda/bin;XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/tests/cache;${no_drivers}")

gpuerg_add_test(cuda_driver SIMULATED SOURCES test_cuda_driver.c LIBRARIES fake_board
  ENVIRONMENT LD_LIBRARY_PATH=${GPUERG_FAKES}/cuda ${no_drivers})
add_test(NAME cuda_driver_11 COMMAND simulate $<TARGET_FILE:test_cuda_driver>)
set_tests_properties(cuda_driver_11 PROPERTIES TIMEOUT 300 ENVIRONMENT
  "LD_LIBRARY_PATH=${GPUERG_FAKES}/cuda-11;${no_drivers}")
add_dependencies(test_conformance fake_cuda)
add_dependencies(test_cuda_driver fake_cuda fake_cuda_11)

gpuerg_add_test(programs SOURCES test_programs.c)
