gpuerg_add_test(occupancy SOURCES test_occupancy.c)
gpuerg_add_test(occupancy_advice SOURCES test_advice.c)
gpuerg_add_test(occupancy_bandwidth SOURCES test_bandwidth.c)
gpuerg_add_test(occupancy_listing SOURCES test_listing.c)
gpuerg_add_test(occupancy_product SOURCES test_product.c)

# These compare with the vendors' own tools, and skip without them.
gpuerg_add_test(occupancy_amd SOURCES test_amd.c)
gpuerg_add_test(occupancy_cubin SOURCES test_cubin.c
  ENVIRONMENT PATH=$ENV{PATH}:/usr/local/cuda/bin)
gpuerg_add_test(occupancy_nvidia SOURCES test_nvidia.c)
find_path(CUDA_OCCUPANCY_INCLUDE cuda_occupancy.h
  HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES include)
if(CUDA_OCCUPANCY_INCLUDE)
  target_include_directories(test_occupancy_nvidia SYSTEM PRIVATE ${CUDA_OCCUPANCY_INCLUDE})
endif()
