target_sources(gpuerg_objects PRIVATE
  amdgpu.c
  backends.c
  drm_card.c
  gpu_metrics.c
  grace.c
  intel_gpu.c
  jetson.c
  nvml_discover.c
  nvml_energy.c
  nvml_state.c
  pci_names.c
  rapl.c
  sample_clock.c
  sysman.c
  sysman_state.c
  sysfs.c
)
