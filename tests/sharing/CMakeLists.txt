if(TARGET gpuerg_command)
  gpuerg_add_pytests(sharing)
  gpuerg_add_test(cgroups SOURCES test_cgroups.c LIBRARIES gpuerg_commands)
endif()
