gpuerg_add_test(device_merge SOURCES test_merge.c)
gpuerg_add_test(device_parsing SOURCES test_parsing.c)
