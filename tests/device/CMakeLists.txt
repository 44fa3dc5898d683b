gpuerg_add_test(device_merge SOURCES test_merge.c)
gpuerg_add_test(device_package_sum SOURCES test_package_sum.c)
gpuerg_add_test(device_parsing SOURCES test_parsing.c)

# Only the fake drivers: this folder of the build holds neither a sysfs tree nor an OpenCL driver.
set(fake_machine
  LD_LIBRARY_PATH=${GPUERG_FAKES}/nvml:${GPUERG_FAKES}/cuda
  GPUERG_SYSFS_ROOT=${CMAKE_CURRENT_BINARY_DIR}
  OCL_ICD_VENDORS=${CMAKE_CURRENT_BINARY_DIR})
gpuerg_add_test(device_measuring SIMULATED SOURCES test_measuring.c ENVIRONMENT ${fake_machine})
gpuerg_add_test(device_cuda_order SIMULATED SOURCES test_cuda_order.c ENVIRONMENT ${fake_machine})
gpuerg_add_test(device_empty_machine SOURCES test_empty_machine.c ENVIRONMENT ${fake_machine})
