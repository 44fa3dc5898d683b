if(NOT TARGET gpuerg_command)
  return()
endif()

find_program(GPUERG_PYTEST NAMES pytest pytest-3 HINTS ${PROJECT_SOURCE_DIR}/.venv/bin)
if(NOT GPUERG_PYTEST)
  message(STATUS "pytest was not found, so the command's tests are left out")
  return()
endif()

# Each file is one test: test_run.py is cli_run.
file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file ${files})
  cmake_path(GET file STEM stem)
  string(REGEX REPLACE "^test_" "cli_" name ${stem})
  add_test(NAME ${name} COMMAND ${GPUERG_PYTEST} -q -p no:cacheprovider ${file})
  set_tests_properties(${name} PROPERTIES
    TIMEOUT 600 ENVIRONMENT GPUERG_BUILD_DIR=${PROJECT_BINARY_DIR})
endforeach()
