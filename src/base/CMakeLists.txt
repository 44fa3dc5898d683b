target_sources(gpuerg_objects PRIVATE
  array.c
  channel.c
  clock.c
  error.c
  fork.c
  future.c
  hardware_id.c
  helper.c
  library.c
  sized.c
  text.c
  thread.c
  version.c
  files.c
)
