gpuerg_add_test(sample_clock SOURCES test_sample_clock.c)
gpuerg_add_test(gpu_metrics SOURCES test_gpu_metrics.c)
gpuerg_add_test(sysfs_captures SOURCES test_captures.c)
foreach(part amdgpu intel_gpu jetson rapl)
  gpuerg_add_test(sysfs_${part} SOURCES test_${part}.c)
endforeach()

gpuerg_add_test(nvml SIMULATED SOURCES test_nvml.c LIBRARIES fake_board
  ENVIRONMENT LD_LIBRARY_PATH=${GPUERG_FAKES}/nvml)
gpuerg_add_test(nvml_minimal SOURCES test_nvml_minimal.c
  ENVIRONMENT LD_LIBRARY_PATH=${GPUERG_FAKES}/nvml-minimal)
gpuerg_add_test(nvml_hardware SOURCES test_nvml_hardware.c)
add_dependencies(test_nvml fake_nvml)
add_dependencies(test_nvml_minimal fake_nvml_minimal)

find_path(NVML_INCLUDE_DIR nvml.h HINTS /usr/local/cuda/include)
gpuerg_add_test(nvml_declarations SOURCES test_nvml_declarations.c)
if(NVML_INCLUDE_DIR)
  target_include_directories(test_nvml_declarations SYSTEM PRIVATE ${NVML_INCLUDE_DIR})
endif()
