target_sources(gpuerg_objects PRIVATE
  compare.c
  expression.c
  race.c
  rank.c
  space.c
  step_power.c
)
