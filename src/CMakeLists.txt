find_package(Threads REQUIRED)

# Compiled once, for both the shared and the static library.
add_library(gpuerg_objects OBJECT)
set_target_properties(gpuerg_objects PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  C_VISIBILITY_PRESET hidden)
target_include_directories(gpuerg_objects PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(gpuerg_objects PRIVATE GPUERG_VERSION="${PROJECT_VERSION}")
target_compile_options(gpuerg_objects PRIVATE -Wmissing-prototypes -fno-semantic-interposition)

# Each layer may use only those before it.
foreach(layer base vendor model compute sensor device runtime measure)
  add_subdirectory(${layer})
endforeach()

add_library(gpuerg SHARED $<TARGET_OBJECTS:gpuerg_objects>)
add_library(gpuerg_static STATIC $<TARGET_OBJECTS:gpuerg_objects>)
add_library(gpuerg::gpuerg ALIAS gpuerg)
foreach(library gpuerg gpuerg_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME gpuerg)
  target_include_directories(${library} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE Threads::Threads m ${CMAKE_DL_LIBS})
endforeach()

set(version_script ${CMAKE_CURRENT_SOURCE_DIR}/gpuerg.map)
set_target_properties(gpuerg PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION 0
  LINK_DEPENDS ${version_script})
# nodelete: a dlclose() must not unmap the code under the sampler threads.
target_link_options(gpuerg PRIVATE LINKER:--version-script=${version_script} LINKER:-z,nodelete)

install(TARGETS gpuerg gpuerg_static)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/gpuerg TYPE INCLUDE)
