target_sources(gpuerg_objects PRIVATE
  backends.c
  nvml_discover.c
  nvml_energy.c
  nvml_state.c
  sample_clock.c
  sysman.c
  sysman_state.c
)
