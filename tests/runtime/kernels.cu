/* The conformance suite's kernels; kernels.cl has the same. */
#define GLOBAL_ID(axis) (blockIdx.axis * blockDim.axis + threadIdx.axis)

__global__ void add(int *to, const int *from, int amount) {
    to[GLOBAL_ID(x)] = from[GLOBAL_ID(x)] + amount;
}

extern "C" __global__ void coordinates(int *to) {
    int x = GLOBAL_ID(x), y = GLOBAL_ID(y), z = GLOBAL_ID(z);
    to[(z * gridDim.y * blockDim.y + y) * gridDim.x * blockDim.x + x] = x + 100 * y + 10000 * z;
}

__global__ void reverse(int *data, int offset) {
    extern __shared__ int staged[];
    staged[offset + threadIdx.x] = data[GLOBAL_ID(x)];
    __syncthreads();
    data[GLOBAL_ID(x)] = staged[offset + blockDim.x - 1 - threadIdx.x];
}

__global__ void widen(long long *to, signed char a, long long b, short c, float d) {
    to[0] = a;
    to[1] = b;
    to[2] = c;
    to[3] = (long long)d;
}

__global__ void spin(unsigned *state, unsigned rounds) {
    unsigned x = *state;
    for (unsigned i = 0; i < rounds; i++)
        x = (x ^ (x >> 7)) * 1664525u + 1013904223u;
    *state = x;
}
