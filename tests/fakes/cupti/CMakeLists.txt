set(sources activity.c callbacks.c sampling.c)
gpuerg_add_fake(fake_cupti FOLDER cupti FILE libcupti.so.13 SOURCES ${sources})
target_link_libraries(fake_cupti PRIVATE fake_cuda fake_board)

gpuerg_add_fake(fake_cupti_old FOLDER cupti-old FILE libcupti.so.13 SOURCES ${sources})
target_link_libraries(fake_cupti_old PRIVATE fake_cuda fake_board)
target_compile_definitions(fake_cupti_old PRIVATE cuptiPmSamplingEnable=not_yet_there)
