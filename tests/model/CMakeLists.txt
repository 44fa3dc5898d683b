add_library(stepped_sensor STATIC sensor.c)
target_include_directories(stepped_sensor PRIVATE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)

gpuerg_add_test(energy SOURCES test_energy.c)
gpuerg_add_test(trace SOURCES test_trace.c)
gpuerg_add_test(estimator SOURCES test_estimator.c simulation.c)
gpuerg_add_test(sensor_faults SOURCES test_sensor_faults.c simulation.c)
gpuerg_add_test(ledger SOURCES test_ledger.c simulation.c)
gpuerg_add_test(bursts SOURCES test_bursts.c)
gpuerg_add_test(sensor_kinds SOURCES test_sensor_kinds.c)
gpuerg_add_test(requests SOURCES test_requests.c)
gpuerg_add_test(hindsight SOURCES test_hindsight.c)
target_link_options(test_hindsight PRIVATE LINKER:--wrap=ergi_holders_fit)
