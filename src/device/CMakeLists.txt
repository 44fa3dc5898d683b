target_sources(gpuerg_objects PRIVATE
  adopt.c
  cuda_helper.c
  cuda_order.c
  device.c
  discovery.c
  environment.c
  find.c
  fleet.c
  identity.c
  list.c
  merge.c
  package_sum.c
  registry.c
  report.c
  selector.c
  state.c
  topology.c
  visibility.c
)

# The program that cuda_helper.c embeds.
add_executable(gpuerg_cuda_helper
  cuda_helper_main.c ../base/error.c ../base/hardware_id.c ../base/library.c)
target_include_directories(gpuerg_cuda_helper PRIVATE .. ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(gpuerg_cuda_helper PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(gpuerg_cuda_helper PRIVATE -s)
# The generator expression keeps multi-configuration generators from adding a folder.
set_target_properties(gpuerg_cuda_helper PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY $<1:${CMAKE_CURRENT_BINARY_DIR}>)
set(helper_file ${CMAKE_CURRENT_BINARY_DIR}/gpuerg_cuda_helper)
add_dependencies(gpuerg_objects gpuerg_cuda_helper)
set_source_files_properties(cuda_helper.c TARGET_DIRECTORY gpuerg_objects PROPERTIES
  COMPILE_DEFINITIONS ERGI_CUDA_HELPER_FILE="${helper_file}"
  COMPILE_OPTIONS -fno-lto
  OBJECT_DEPENDS ${helper_file})
