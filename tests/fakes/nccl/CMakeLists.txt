gpuerg_add_fake(fake_nccl FOLDER nccl FILE libnccl.so.2 SOURCES nccl.c)
