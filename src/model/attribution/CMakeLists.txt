target_sources(gpuerg_objects PRIVATE
  attribution.c
  equations.c
  fit.c
  shares.c
  solver.c
  sweep.c
  zones.c
)
