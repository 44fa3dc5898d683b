find_package(PkgConfig)
if(PkgConfig_FOUND)
  pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
endif()
if(NOT CMOCKA_FOUND)
  message(STATUS "cmocka was not found, so the tests are left out; scripts/test installs it")
  return()
endif()

# cmocka hands every test a state, and a fake takes arguments that it has no use for.
add_compile_options(-Wno-unused-parameter)

# Patterns of test names. The asan preset leaves out those that gain nothing from a sanitizer, and
# the tsan preset runs only those in which our threads meet.
set(unsanitized_tests
  clock_simulate
  cluster_launchers
  "compatibility.*"
  "docs.*"
  "html_.*page"
  occupancy_amd
  "packaging.*"
  "project_.*"
  "python_(torch|trainers|wheel)"
  serve_prometheus
)
set(threaded_tests
  budget
  "cli_(budget|record|watch)"
  device_measuring
  "trace_(replay|tracing)"
  level_zero_compute
  "measure_(benchmark|faults|host|monitor|spans|sysfs)"
  profile_traced_runs
  "python_(frameworks|measure)"
  "serve_(http|metrics)"
  stress
  tuner_library
)
# These start first, in this order, so that none runs alone at the end.
set(long_tests
  faults_library packaging_release packaging_cross docs_code python_wheel
  project_bench_programs cli_tune cli_tune_checks python_trainers html_data faults_command
  cli_limits profile_sites packaging_subproject python_torch cli_arguments cli_cuda_sources
  profile_counters stress python_server html_flame html_page profile_try packaging_completions
  faults_injector cli_bench conformance serve_prometheus cluster_launchers
)
function(gpuerg_label_test name)
  foreach(label unsanitized threaded)
    list(JOIN ${label}_tests "|" patterns)
    if(name MATCHES "^(${patterns})$")
      set_property(TEST ${name} APPEND PROPERTY LABELS ${label})
    endif()
  endforeach()
  list(FIND long_tests ${name} place)
  if(place GREATER_EQUAL 0)
    math(EXPR cost "1000 - ${place}")
    set_property(TEST ${name} PROPERTY COST ${cost})
  endif()
  get_test_property(${name} LABELS labels)
  if(TARGET test_${name} AND GPUERG_SANITIZER STREQUAL tsan AND NOT threaded IN_LIST labels)
    set_property(TARGET test_${name} PROPERTY EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

# What several tests share, compiled once. Each links only the files that it calls.
add_library(test_support STATIC measure/live.c sensor/found.c sensor/tree.c)
target_include_directories(test_support PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test_support PRIVATE fake_board gpuerg_static PkgConfig::CMOCKA)

# gpuerg_add_test(NAME [SIMULATED] SOURCES file... [LIBRARIES target...] [ENVIRONMENT name=value...])
# A cmocka program, linked statically so that it reaches the internals. Exit status 77 skips it.
# SIMULATED runs it on the clock of fakes/clock/clock.h.
function(gpuerg_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG SIMULATED "" "SOURCES;LIBRARIES;ENVIRONMENT")
  add_executable(test_${name} ${ARG_SOURCES})
  set_target_properties(test_${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_include_directories(test_${name} PRIVATE
    ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(test_${name} PRIVATE
    test_support ${ARG_LIBRARIES} stepped_sensor gpuerg_static PkgConfig::CMOCKA m)
  set(command $<TARGET_FILE:test_${name}>)
  if(ARG_SIMULATED)
    list(PREPEND command simulate)
    add_dependencies(test_${name} simulate)
  endif()
  add_test(NAME ${name} COMMAND ${command} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set(environment XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/tests/cache
    POCL_CACHE_DIR=${PROJECT_SOURCE_DIR}/build/pocl-cache ${ARG_ENVIRONMENT})
  set_tests_properties(${name} PROPERTIES
    SKIP_RETURN_CODE 77 TIMEOUT 300 ENVIRONMENT "${environment}")
  gpuerg_label_test(${name})
endfunction()

# gpuerg_add_fake(TARGET FOLDER folder FILE libname.so.1 SOURCES file...)
# A stand-in for a vendor's library, in tests/fakes/FOLDER of the build, for LD_LIBRARY_PATH.
set(GPUERG_FAKES ${PROJECT_BINARY_DIR}/tests/fakes)
function(gpuerg_add_fake target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "FOLDER;FILE" "SOURCES")
  add_library(${target} SHARED ${ARG_SOURCES})
  set_target_properties(${target} PROPERTIES
    PREFIX "" SUFFIX "" OUTPUT_NAME ${ARG_FILE}
    LIBRARY_OUTPUT_DIRECTORY ${GPUERG_FAKES}/${ARG_FOLDER})
  target_include_directories(${target} PRIVATE
    ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${target} PRIVATE m)
endfunction()

# gpuerg_add_pytests(PREFIX)
# Each test_NAME.py of the calling folder becomes the test PREFIX_NAME.
find_program(GPUERG_PYTEST NAMES pytest pytest-3 HINTS ${PROJECT_SOURCE_DIR}/.venv/bin)
function(gpuerg_add_pytests prefix)
  if(NOT GPUERG_PYTEST)
    message(STATUS "pytest was not found, so the ${prefix} tests in Python are left out")
    return()
  endif()
  file(GLOB files CONFIGURE_DEPENDS test_*.py)
  foreach(file ${files})
    cmake_path(GET file STEM stem)
    string(REGEX REPLACE "^test_" "${prefix}_" name ${stem})
    add_test(NAME ${name} COMMAND ${GPUERG_PYTEST} -q -p no:cacheprovider ${file})
    set_tests_properties(${name} PROPERTIES
      TIMEOUT 1200
      ENVIRONMENT "GPUERG_BUILD_DIR=${PROJECT_BINARY_DIR};TEST_SANITIZER=${GPUERG_SANITIZER}")
    gpuerg_label_test(${name})
  endforeach()
endfunction()

# Without a CUDA toolkit, find_path() falls back on the headers that scripts/test installs.
file(GLOB wheel_headers ${PROJECT_SOURCE_DIR}/.venv/lib/python*/site-packages/nvidia/*/include)
list(APPEND CMAKE_SYSTEM_INCLUDE_PATH ${wheel_headers})

# Every folder with a CMakeLists.txt holds the tests of one part, or a fake driver.
file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt fakes/*/CMakeLists.txt)
foreach(part ${parts})
  cmake_path(GET part PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
