target_sources(gpuerg_objects PRIVATE
  adopt.c
  cuda_helper.c
  cuda_order.c
  device.c
  discovery.c
  environment.c
  find.c
  gpu_list.c
  handle.c
  identity.c
  init.c
  list.c
  merge.c
  package_sum.c
  registry.c
  report.c
  scope.c
  selector.c
  state.c
  topology.c
  visibility.c
)

# The program that cuda_helper.c embeds.
add_executable(gpuerg_cuda_helper
  cuda_helper_main.c ../base/error.c ../base/hardware_id.c ../base/library.c)
target_link_libraries(gpuerg_cuda_helper PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
gpuerg_embed(gpuerg_cuda_helper gpuerg_objects cuda_helper.c ERGI_CUDA_HELPER_FILE)
