# Benchmarks use the public API alone. They are built into bench/ of the build folder.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)

add_executable(devices_startup devices_startup.c)
target_link_libraries(devices_startup PRIVATE gpuerg ${CMAKE_DL_LIBS})
add_subdirectory(compare)
add_subdirectory(occupancy)
add_subdirectory(profile)
add_subdirectory(scale)
add_subdirectory(sharing)
# The programs that measure.py drives.
foreach(name budget_spender burst_worker launch_cost region_cost replay_readings resident)
  add_executable(${name} ${name}.c)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/examples)
  target_link_libraries(${name} PRIVATE gpuerg::gpuerg ${CMAKE_DL_LIBS})
endforeach()
