function(add_skipped_test name packages)
  add_test(NAME ${name} COMMAND sh -c "echo 'skipped: install ${packages}' && exit 77")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

set(start ${PROJECT_SOURCE_DIR}/src/vendor/level_zero_start.c)
set_source_files_properties(${start} PROPERTIES COMPILE_OPTIONS -U__linux__)
gpuerg_add_test(level_zero_platform SOURCES test_platform.c ${start})

include(../fakes/level_zero/find.cmake)
if(NOT LEVEL_ZERO_HEADERS)
  add_skipped_test(level_zero libze-dev)
  return()
endif()

gpuerg_add_test(level_zero_declarations SOURCES test_declarations.c)
target_include_directories(test_level_zero_declarations SYSTEM PRIVATE ${LEVEL_ZERO_HEADERS})

# SPIR-V goes beside the fake drivers. Without the tools, the tests that need it skip.
set(modules "")
if(LEVEL_ZERO_CLANG AND LEVEL_ZERO_LLVM_SPIRV)
  set(names kernels unbuildable conformance)
  set(sources kernels.cl unbuildable.cl ../runtime/kernels.cl)
  foreach(name source IN ZIP_LISTS names sources)
    set(module ${GPUERG_FAKES}/level_zero/${name}.spv)
    add_custom_command(OUTPUT ${module} DEPENDS ${source}
      COMMAND ${LEVEL_ZERO_CLANG} -target spir64 -cl-std=CL1.2 -O0 -c -emit-llvm
        ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${name}.bc
      COMMAND ${LEVEL_ZERO_LLVM_SPIRV} ${name}.bc -o ${module})
    list(APPEND modules ${module})
  endforeach()
endif()
add_custom_target(level_zero_fixtures DEPENDS ${modules})
add_dependencies(level_zero_fixtures
  fake_level_zero_driver0 fake_level_zero_driver1 fake_level_zero_loader fake_level_zero_stub)

foreach(part sysman devices spirv compute)
  gpuerg_add_test(level_zero_${part} SIMULATED
    SOURCES test_${part}.c scenario.c
    LIBRARIES fake_board ${CMAKE_DL_LIBS})
  add_dependencies(test_level_zero_${part} level_zero_fixtures)
endforeach()

# The conformance suite, under the installed loader's validation layer. With one driver the loader
# passes handles through, and with two it wraps them.
find_library(LEVEL_ZERO_LOADER libze_loader.so.1)
if(NOT modules OR NOT LEVEL_ZERO_LOADER)
  add_skipped_test(level_zero_conformance "libze1, clang-15 and llvm-spirv-15")
  return()
endif()
set(fakes ${GPUERG_FAKES}/level_zero)
set(environment LD_LIBRARY_PATH=${fakes} OCL_ICD_VENDORS=${fakes} GPUERG_SYSFS_ROOT=${fakes}
  ZE_ENABLE_VALIDATION_LAYER=1 ZE_ENABLE_PARAMETER_VALIDATION=1 FAKE_ZE_CHECK_LEAKS=1
  FAKE_GPUS=name=Arc)
set(drivers_1 libze_fake0.so.1)
set(drivers_2 libze_fake1.so.1,libze_fake0.so.1)
foreach(count 1 2)
  add_test(NAME level_zero_conformance_${count}
    COMMAND test_conformance --framework level-zero --spirv ${fakes}/conformance.spv)
  set_tests_properties(level_zero_conformance_${count} PROPERTIES
    TIMEOUT 300 ENVIRONMENT "${environment};ZE_ENABLE_ALT_DRIVERS=${drivers_${count}}")
endforeach()
