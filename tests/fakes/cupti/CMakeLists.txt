gpuerg_add_fake(fake_cupti FOLDER cupti FILE libcupti.so.13 SOURCES activity.c callbacks.c)
target_link_libraries(fake_cupti PRIVATE fake_cuda fake_board)
