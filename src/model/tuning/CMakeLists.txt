target_sources(gpuerg_objects PRIVATE
  compare.c
  evaluate.c
  expression.c
  finals.c
  gaussian_process.c
  guide.c
  race.c
  rank.c
  space.c
  step_power.c
  value.c
)
