add_subdirectory(occupancy)
target_sources(gpuerg_objects PRIVATE
  energy.c
  energy_text.c
  statistics.c
)
