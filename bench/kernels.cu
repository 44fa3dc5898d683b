// The kernels that `gpuerg bench` and Kernel Tuner are judged on. Neither changes its input, so
// every launch does the same work.

// Bound by arithmetic. x * x - 1.9 is chaotic and bounded, so the operands' bits keep changing.
extern "C" __global__ void fma_chains(float *out, const float *in, int iterations) {
    const int chains = 8;
    unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
    float x[chains];
    for (int c = 0; c < chains; c++)
        x[c] = in[thread] * (1.0f - 0.1f * c);
#pragma unroll 16
    for (int i = 0; i < iterations; i++)
        for (int c = 0; c < chains; c++)
            x[c] = fmaf(x[c], x[c], -1.9f);
    float sum = 0;
    for (int c = 0; c < chains; c++)
        sum += x[c];
    out[thread] = sum;
}

// Bound by memory. Each warp copies one tile of 512 floats, picked by the clock: a short launch
// that always took the same tiles would find them in the L2 cache.
extern "C" __global__ void copy_tiles(float *out, const float *in, int tiles) {
    const int lanes = 32, rows = 4;
    unsigned warp = (blockIdx.x * blockDim.x + threadIdx.x) / lanes;
    unsigned hash = (__shfl_sync(~0u, (unsigned)clock64(), 0) + warp * 0x9e3779b9u) * 0x2c1b3c6du;
    unsigned first = __umulhi(hash, (unsigned)tiles) * lanes * rows + threadIdx.x % lanes;
    float4 values[rows];
    for (int row = 0; row < rows; row++)
        values[row] = reinterpret_cast<const float4 *>(in)[first + row * lanes];
    for (int row = 0; row < rows; row++)
        reinterpret_cast<float4 *>(out)[first + row * lanes] = values[row];
}

// Keeps the arithmetic and the memory busy at once, which exceeds an H100's power limit.
extern "C" __global__ void fma_stream(float *out, const float *in, int iterations) {
    const int rows = 2;
    unsigned first = blockIdx.x * blockDim.x * rows + threadIdx.x;
    float4 x[rows];
    for (int row = 0; row < rows; row++)
        x[row] = reinterpret_cast<const float4 *>(in)[first + row * blockDim.x];
#pragma unroll 16
    for (int i = 0; i < iterations; i++)
        for (float4 &v : x)
            v = make_float4(fmaf(v.x, v.x, -1.9f), fmaf(v.y, v.y, -1.9f), fmaf(v.z, v.z, -1.9f),
                            fmaf(v.w, v.w, -1.9f));
    for (int row = 0; row < rows; row++)
        reinterpret_cast<float4 *>(out)[first + row * blockDim.x] = x[row];
}
