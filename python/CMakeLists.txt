if(SKBUILD)
  set(need REQUIRED)
endif()
find_package(Python 3.10 ${need} COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  message(STATUS "The headers of Python 3.10 or later were not found, so the package is left out")
  return()
endif()

# The package is laid out in this folder of the build, which therefore serves as PYTHONPATH.
set(package ${CMAKE_CURRENT_BINARY_DIR}/gpuerg)
add_library(gpuerg_python MODULE
  native/benchmark.c
  native/devices.c
  native/module.c
  native/monitors.c
  native/occupancy.c
  native/regions.c
  native/server.c
  native/tuner.c
  native/values.c
)
target_compile_definitions(gpuerg_python PRIVATE Py_LIMITED_API=0x030A0000)
# Every function of a module is handed the module.
target_compile_options(gpuerg_python PRIVATE -Wno-unused-parameter)
target_link_libraries(gpuerg_python PRIVATE gpuerg Python::Module)
set_target_properties(gpuerg_python PROPERTIES
  PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so
  C_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY $<1:${package}>)

file(GLOB sources CONFIGURE_DEPENDS gpuerg/*.py gpuerg/*.pyi gpuerg/py.typed)
list(TRANSFORM sources REPLACE "^.*/" "${package}/" OUTPUT_VARIABLE copies)
add_custom_command(OUTPUT ${copies} DEPENDS ${sources}
  COMMAND ${CMAKE_COMMAND} -E copy ${sources} ${package}
  COMMENT "Copying the Python package")
add_custom_target(gpuerg_python_sources ALL DEPENDS ${copies})
add_dependencies(gpuerg_python_sources gpuerg_python)

if(SKBUILD)
  include(wheel.cmake)
elseif(TARGET gpuerg_command)
  file(MAKE_DIRECTORY ${package})
  file(CREATE_LINK ../../bin ${package}/bin SYMBOLIC)
endif()
