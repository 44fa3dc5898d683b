target_sources(gpuerg_objects PRIVATE
  backends.c
  cuda/discover.c
  level_zero/context.c
  level_zero/discover.c
  level_zero/event.c
  level_zero/kernel.c
  level_zero/mark.c
  level_zero/memory.c
  level_zero/program.c
  level_zero/queue.c
  level_zero/spirv.c
  opencl/discover.c
)
