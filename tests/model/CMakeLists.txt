gpuerg_add_test(energy SOURCES test_energy.c)
