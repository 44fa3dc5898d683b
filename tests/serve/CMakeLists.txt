if(NOT TARGET gpuerg_command)
  return()
endif()

gpuerg_add_pytests(serve)
gpuerg_add_test(serve_history SOURCES test_history.c LIBRARIES gpuerg_commands)
gpuerg_add_test(serve_slow_monitor SIMULATED SOURCES test_slow_monitor.c)
