gpuerg_add_fake(fake_nvml FOLDER nvml FILE libnvidia-ml.so.1 SOURCES core.c energy.c state.c)
gpuerg_add_fake(fake_nvml_minimal FOLDER nvml-minimal FILE libnvidia-ml.so.1 SOURCES core.c)
target_link_libraries(fake_nvml PRIVATE fake_board)
target_link_libraries(fake_nvml_minimal PRIVATE fake_board)
