gpuerg_add_test(stress SOURCES test_stress.c LIBRARIES fake_board ENVIRONMENT
  LD_LIBRARY_PATH=${GPUERG_FAKES}/nvml:${GPUERG_FAKES}/cuda
  GPUERG_SYSFS_ROOT=${CMAKE_CURRENT_BINARY_DIR} OCL_ICD_VENDORS=${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(test_stress fake_nvml fake_cuda)

set(reports ${PROJECT_BINARY_DIR}/sanitizer-reports)
add_library(sanitizer_defaults OBJECT defaults.c)
set_target_properties(sanitizer_defaults PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_definitions(sanitizer_defaults PRIVATE REPORT_FOLDER="${reports}")
if(NOT GPUERG_SANITIZER)
  return()
endif()

# Only tests that a sanitizer leaves out run these, unless one depends on them.
set_property(DIRECTORY ${PROJECT_SOURCE_DIR}/bench PROPERTY EXCLUDE_FROM_ALL ON)
set_property(DIRECTORY ${PROJECT_SOURCE_DIR}/examples PROPERTY EXCLUDE_FROM_ALL ON)

function(link_sanitizer_defaults folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target ${targets})
    get_target_property(type ${target} TYPE)
    if(type STREQUAL EXECUTABLE AND NOT target STREQUAL simulate)
      target_sources(${target} PRIVATE $<TARGET_OBJECTS:sanitizer_defaults>)
    endif()
  endforeach()
  get_directory_property(folders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(inner ${folders})
    link_sanitizer_defaults(${inner})
  endforeach()
endfunction()
cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR}
  CALL link_sanitizer_defaults ${PROJECT_SOURCE_DIR})

# The file holds the LD_PRELOAD with which another's program, such as Python, can load our code.
add_library(sanitizer_preload MODULE $<TARGET_OBJECTS:sanitizer_defaults>)
execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=lib${GPUERG_SANITIZER}.so
  OUTPUT_VARIABLE run_time OUTPUT_STRIP_TRAILING_WHITESPACE)
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/sanitizer-preload
  CONTENT "$<TARGET_FILE:sanitizer_preload>:${run_time}")

# CTest runs these before and after whichever tests were picked.
file(MAKE_DIRECTORY ${reports})
set(script ${CMAKE_CURRENT_SOURCE_DIR}/reports)
file(WRITE ${PROJECT_BINARY_DIR}/CTestCustom.cmake
  "set(CTEST_CUSTOM_PRE_TEST [['${script}' clear '${reports}']])\n"
  "set(CTEST_CUSTOM_POST_TEST [['${script}' check '${reports}']])\n")
