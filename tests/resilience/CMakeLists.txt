# This folder of the build holds neither a sysfs tree nor an OpenCL driver.
gpuerg_add_test(resilience_waits SOURCES test_waits.c LIBRARIES fake_board
  ENVIRONMENT LD_LIBRARY_PATH=${GPUERG_FAKES}/nvml:${GPUERG_FAKES}/cuda FAKE_GPUS=
    GPUERG_SYSFS_ROOT=${CMAKE_CURRENT_BINARY_DIR} OCL_ICD_VENDORS=${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(test_resilience_waits fake_nvml fake_cuda)

if(TARGET gpuerg_command)
  gpuerg_add_pytests(resilience)
endif()
