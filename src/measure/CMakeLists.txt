target_sources(gpuerg_objects PRIVATE
  benchmark.c
  label.c
  launch_loop.c
  meter.c
  monitor.c
  monitor_text.c
  power.c
  sampler.c
  sampler_round.c
  sharing.c
  span.c
  tracker.c
)
