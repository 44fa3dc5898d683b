gpuerg_add_fake(fake_nvrtc FOLDER nvrtc FILE libnvrtc.so.13 SOURCES nvrtc.c)
target_compile_definitions(fake_nvrtc PRIVATE MAJOR=13 ARCHITECTURE=90)
gpuerg_add_fake(fake_nvrtc_12 FOLDER nvrtc_12 FILE libnvrtc.so.12 SOURCES nvrtc.c)
target_compile_definitions(fake_nvrtc_12 PRIVATE MAJOR=12 ARCHITECTURE=70)
