if(TARGET gpuerg_command)
  gpuerg_add_pytests(cluster)
endif()
