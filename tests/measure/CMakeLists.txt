# This folder of the build holds neither a sysfs tree nor an OpenCL driver.
set(no_sysfs GPUERG_SYSFS_ROOT=${CMAKE_CURRENT_BINARY_DIR})
set(fake_machine LD_LIBRARY_PATH=${GPUERG_FAKES}/nvml:${GPUERG_FAKES}/cuda ${no_sysfs}
  OCL_ICD_VENDORS=${CMAKE_CURRENT_BINARY_DIR} LOCPATH=${CMAKE_CURRENT_BINARY_DIR})

function(add_live_test part)
  gpuerg_add_test(measure_${part} SOURCES test_${part}.c ${ARGN})
  target_link_libraries(test_measure_${part} PRIVATE fake_board)
  add_dependencies(test_measure_${part} fake_nvml fake_cuda)
endfunction()

foreach(part spans monitor server benchmark boards faults host stuck_sensor)
  add_live_test(${part} ENVIRONMENT ${fake_machine})
endforeach()
add_live_test(sysfs ENVIRONMENT ${fake_machine} FAKE_GPUS=)
add_live_test(modelled ENVIRONMENT ${no_sysfs})

# Few machines have a locale with a decimal comma installed. localedef fails for the categories
# that this one leaves out, but writes it all the same.
execute_process(
  COMMAND localedef -c -i ${CMAKE_CURRENT_SOURCE_DIR}/comma.locale ${CMAKE_CURRENT_BINARY_DIR}/comma
  OUTPUT_QUIET ERROR_QUIET)
