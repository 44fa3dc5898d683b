cmake_minimum_required(VERSION 3.21)
project(gpuerg DESCRIPTION "Measures the energy of GPU work" LANGUAGES C)

# The header has the version. Given to project(), it would also become that of a parent without one.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/gpuerg/core.h)
file(STRINGS include/gpuerg/core.h version REGEX "^#define ERG_VERSION_(MAJOR|MINOR|PATCH) ")
string(REGEX MATCHALL "[0-9]+" version "${version}")
list(GET version 0 PROJECT_VERSION_MAJOR)
list(JOIN version . PROJECT_VERSION)

option(GPUERG_BUILD_COMMAND
  "Build the gpuerg command, which needs the libraries of docs/install.md"
  ${PROJECT_IS_TOP_LEVEL})
option(GPUERG_INSTALL "Install the library; the command implies it" ${PROJECT_IS_TOP_LEVEL})
option(GPUERG_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

# These write to the cache, which a parent project shares.
if(PROJECT_IS_TOP_LEVEL)
  include(CTest)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
  endif()
endif()
if(GPUERG_INSTALL OR GPUERG_BUILD_COMMAND)
  include(GNUInstallDirs)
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
  add_subdirectory(trace)
endif()
if(GPUERG_INSTALL OR GPUERG_BUILD_COMMAND)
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
