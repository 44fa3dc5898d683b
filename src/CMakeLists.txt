find_package(Threads REQUIRED)

# Compiled once, for both the shared and the static library. The tuner's objects stand apart,
# because they embed a program that is linked from the others.
foreach(part gpuerg_objects gpuerg_tuner_objects)
  add_library(${part} OBJECT)
  set_target_properties(${part} PROPERTIES
    POSITION_INDEPENDENT_CODE ON
    C_VISIBILITY_PRESET hidden)
  target_include_directories(${part} PRIVATE . ${PROJECT_SOURCE_DIR}/include)
  target_compile_options(${part} PRIVATE -Wmissing-prototypes -fno-semantic-interposition)
endforeach()

# Embeds a program in `source`, a file of the object library `objects`, which finds its path in the
# macro `path_macro`.
function(gpuerg_embed program objects source path_macro)
  target_include_directories(${program} PRIVATE
    ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  target_link_options(${program} PRIVATE -s)
  # The generator expression keeps multi-configuration generators from adding a folder.
  set_target_properties(${program} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY $<1:${CMAKE_CURRENT_BINARY_DIR}>)
  set(file ${CMAKE_CURRENT_BINARY_DIR}/${program})
  add_dependencies(${objects} ${program})
  set_source_files_properties(${source} TARGET_DIRECTORY ${objects} PROPERTIES
    COMPILE_DEFINITIONS ${path_macro}="${file}"
    COMPILE_OPTIONS -fno-lto
    OBJECT_DEPENDS ${file})
endfunction()

# Each layer may use only those before it.
foreach(layer base vendor model compute sensor device runtime measure)
  add_subdirectory(${layer})
endforeach()

set(objects $<TARGET_OBJECTS:gpuerg_objects> $<TARGET_OBJECTS:gpuerg_tuner_objects>)
add_library(gpuerg SHARED ${objects})
add_library(gpuerg_static STATIC ${objects})
add_library(gpuerg::gpuerg ALIAS gpuerg)
add_library(gpuerg::gpuerg_static ALIAS gpuerg_static)
foreach(library gpuerg gpuerg_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME gpuerg)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE Threads::Threads m ${CMAKE_DL_LIBS})
endforeach()

# A name in this second version script wins over the pattern in the first.
set(private_header ${PROJECT_SOURCE_DIR}/include/gpuerg_private.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${private_header})
file(READ ${private_header} text)
string(REGEX MATCHALL "\nERG_API[^(]+" private_names "${text}")
list(TRANSFORM private_names REPLACE ".*[ *\n]" "")
set(private_script ${CMAKE_CURRENT_BINARY_DIR}/private.map)
file(CONFIGURE OUTPUT ${private_script}
  CONTENT "GPUERG_PRIVATE_${PROJECT_VERSION} { global: ${private_names}; };\n")

set(version_script ${CMAKE_CURRENT_SOURCE_DIR}/gpuerg.map)
set_target_properties(gpuerg PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  LINK_DEPENDS "${version_script};${private_script}")
# nodelete: a dlclose() must not unmap the code under the sampler threads.
target_link_options(gpuerg PRIVATE LINKER:-z,nodelete
  LINKER:--version-script=${version_script} LINKER:--version-script=${private_script})
target_link_options(gpuerg_static INTERFACE LINKER:-z,nodelete)
