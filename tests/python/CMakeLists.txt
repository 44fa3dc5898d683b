# An interpreter without the sanitizers' run-time libraries cannot load an extension that has them.
if(TARGET gpuerg_python AND NOT CMAKE_C_FLAGS MATCHES "-fsanitize")
  gpuerg_add_pytests(python)
endif()
