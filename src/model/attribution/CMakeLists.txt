target_sources(gpuerg_objects PRIVATE
  attribution.c
  priors.c
  shares.c
  sweep.c
)
