gpuerg_add_test(tuner_space SOURCES test_space.c)
gpuerg_add_test(tuner_race SOURCES test_race.c)
gpuerg_add_test(tuner_readings SOURCES test_readings.c)
