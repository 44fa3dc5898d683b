gpuerg_add_test(base SOURCES test_base.c)
