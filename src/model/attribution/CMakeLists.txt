target_sources(gpuerg_objects PRIVATE
  attribution.c
  costs.c
  counts.c
  priors.c
  shares.c
  sweep.c
)
