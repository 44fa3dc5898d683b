add_subdirectory(occupancy)
target_sources(gpuerg_objects PRIVATE
)
