// Kernels that change more than the memory of their arguments.
#include <stdio.h>

__device__ int counter;
__device__ float table[4] = {1, 2, 3, 4};
__constant__ int setting;

__device__ __noinline__ void say() {
    printf("hello\n");
}

extern "C" __global__ void prints() {
    say();
}

extern "C" __global__ void allocates(void **memory) {
    *memory = malloc(4);
}

extern "C" __global__ void counts() {
    table[counter++] = setting;
}
