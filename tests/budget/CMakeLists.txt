gpuerg_add_test(budget SIMULATED SOURCES test_budget.c ENVIRONMENT
  LD_LIBRARY_PATH=${GPUERG_FAKES}/nvml:${GPUERG_FAKES}/cuda
  FAKE_GPU_LOAD=${CMAKE_CURRENT_BINARY_DIR}/load)
target_link_options(test_budget PRIVATE LINKER:--wrap=erg_monitor_own_energy)
