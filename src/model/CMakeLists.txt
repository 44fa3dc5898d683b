target_sources(gpuerg_objects PRIVATE
)
