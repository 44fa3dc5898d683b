target_sources(gpuerg_objects PRIVATE
  backends.c
)
