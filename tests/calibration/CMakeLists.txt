gpuerg_add_test(calibration_file SOURCES test_file.c)
gpuerg_add_test(calibration_check SOURCES test_check.c)
gpuerg_add_test(calibration_fit SOURCES test_fit.c)
gpuerg_add_test(calibration_store SIMULATED SOURCES test_store.c ENVIRONMENT
  LD_LIBRARY_PATH=${GPUERG_FAKES}/nvml:${GPUERG_FAKES}/cuda
  GPUERG_SYSFS_ROOT=${CMAKE_CURRENT_BINARY_DIR}
  OCL_ICD_VENDORS=${CMAKE_CURRENT_BINARY_DIR}
  XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache)
