if(NOT TARGET gpuerg_command)
  return()
endif()

gpuerg_add_pytests(cli)
