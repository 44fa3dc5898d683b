find_package(Threads REQUIRED)

# It holds its own copy of the little that it needs of the library, and exports only its entry
# points: the program may use any version of libgpuerg.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
set(hook ${CMAKE_CURRENT_SOURCE_DIR}/sites/inductor.py)
set_source_files_properties(sites/inductor.c PROPERTIES OBJECT_DEPENDS ${hook}
  COMPILE_DEFINITIONS "HOOK_FILE=\"${hook}\"")
add_library(gpuerg_inject MODULE ${sources})
target_include_directories(gpuerg_inject PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_compile_options(gpuerg_inject PRIVATE -Wmissing-prototypes)
target_link_libraries(gpuerg_inject PRIVATE gpuerg_static Threads::Threads m ${CMAKE_DL_LIBS})
set(version_script ${CMAKE_CURRENT_SOURCE_DIR}/inject.map)
target_link_options(gpuerg_inject PRIVATE LINKER:--version-script=${version_script} LINKER:-z,nodelete)
set_target_properties(gpuerg_inject PROPERTIES
  OUTPUT_NAME gpuerg-inject
  LINK_DEPENDS ${version_script}
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/gpuerg)
add_dependencies(gpuerg_command gpuerg_inject)
install(TARGETS gpuerg_inject LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/gpuerg)
