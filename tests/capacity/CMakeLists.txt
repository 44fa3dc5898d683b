gpuerg_add_test(capacity SIMULATED SOURCES test_capacity.c ENVIRONMENT
  LD_LIBRARY_PATH=${GPUERG_FAKES}/nvml:${GPUERG_FAKES}/cuda
  GPUERG_SYSFS_ROOT=${CMAKE_CURRENT_BINARY_DIR} OCL_ICD_VENDORS=${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(test_capacity fake_nvml fake_cuda)
gpuerg_add_test(capacity_cache SOURCES test_cache.c)
gpuerg_add_test(capacity_reads SOURCES test_reads.c ../model/simulation.c)
add_dependencies(test_capacity scale_bench)
add_test(NAME capacity_week COMMAND scale_bench week 30000)
# A sanitizer holds freed memory back, so only the energy is judged.
set_tests_properties(capacity_week PROPERTIES PASS_REGULAR_EXPRESSION "the energy is right")
