cmake_minimum_required(VERSION 3.21)
project(gpuerg VERSION 0.1.0 DESCRIPTION "Measures the energy of GPU work" LANGUAGES C)

include(CTest)
include(GNUInstallDirs)

option(GPUERG_BUILD_COMMAND
  "Build the gpuerg command, which needs Jansson, SQLite and libmicrohttpd" ON)
option(GPUERG_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
# A build folder still runs after it is copied to another machine.
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wformat=2 -Wvla)
if(GPUERG_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()

add_subdirectory(src)
if(GPUERG_BUILD_COMMAND)
  add_subdirectory(cli)
  add_subdirectory(inject)
  add_subdirectory(packaging)
endif()
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(python)
endif()
if(BUILD_TESTING AND PROJECT_IS_TOP_LEVEL)
  add_subdirectory(bench)
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
