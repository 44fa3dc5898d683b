target_sources(gpuerg_objects PRIVATE
  backends.c
  cuda/discover.c
  opencl/discover.c
)
