set(start ${PROJECT_SOURCE_DIR}/src/vendor/level_zero_start.c)
set_source_files_properties(${start} PROPERTIES COMPILE_OPTIONS -U__linux__)
gpuerg_add_test(level_zero_platform SOURCES test_platform.c ${start})

include(../fakes/level_zero/find.cmake)
if(NOT LEVEL_ZERO_HEADERS)
  add_test(NAME level_zero COMMAND sh -c "echo 'needs Level Zero headers: install libze-dev'; exit 77")
  set_tests_properties(level_zero PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()

gpuerg_add_test(level_zero_declarations SOURCES test_declarations.c)
target_include_directories(test_level_zero_declarations SYSTEM PRIVATE ${LEVEL_ZERO_HEADERS})

# SPIR-V goes beside the fake drivers. Without the tools, the tests that need it skip.
set(modules "")
if(LEVEL_ZERO_CLANG AND LEVEL_ZERO_LLVM_SPIRV)
  foreach(source kernels.cl unbuildable.cl)
    cmake_path(GET source STEM name)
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
  gpuerg_add_test(level_zero_${part}
    SOURCES test_${part}.c scenario.c ../sensor/found.c ../sensor/tree.c
    LIBRARIES fake_board ${CMAKE_DL_LIBS})
  add_dependencies(test_level_zero_${part} level_zero_fixtures)
endforeach()
