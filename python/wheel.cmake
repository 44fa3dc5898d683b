# In a wheel, the package's folder is the install prefix: it holds bin/ and lib/.

# An RPATH, unlike a RUNPATH, also serves the libraries' own needs, and LD_LIBRARY_PATH cannot put
# another release of libgpuerg before it.
set_target_properties(gpuerg_python PROPERTIES INSTALL_RPATH "$ORIGIN/lib")
target_link_options(gpuerg_python PRIVATE LINKER:--disable-new-dtags)
install(TARGETS gpuerg_python LIBRARY DESTINATION .)

if(TARGET gpuerg_command)
  target_link_options(gpuerg_command PRIVATE LINKER:--disable-new-dtags)
endif()

option(GPUERG_BUNDLE_LIBRARIES "Copy the command's libraries into the wheel; off for auditwheel" ON)
if(TARGET gpuerg_command AND GPUERG_BUNDLE_LIBRARIES)
  # A wheel holds no links, so each library is copied under the name that is asked for.
  install(CODE [[
    file(GET_RUNTIME_DEPENDENCIES
      EXECUTABLES "$<TARGET_FILE:gpuerg_command>"
      RESOLVED_DEPENDENCIES_VAR libraries
      PRE_EXCLUDE_REGEXES "^lib(c|m|dl|rt|pthread|resolv|gcc_s|gpuerg)\\.so" "^ld(-|64)")
    foreach(library ${libraries})
      get_filename_component(name "${library}" NAME)
      file(COPY_FILE "${library}" "${CMAKE_INSTALL_PREFIX}/lib/${name}")
    endforeach()
  ]])
endif()
