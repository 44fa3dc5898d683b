target_sources(gpuerg_objects PRIVATE
  adopt.c
  device.c
  discovery.c
  environment.c
  find.c
  identity.c
  list.c
  merge.c
  package_sum.c
  registry.c
  report.c
  selector.c
  visibility.c
)
