// The energy of your own CUDA code: a region that is ordered on your stream, and waits for nothing.
#include "check.h"

static void check(cudaError_t error) {
    if (error != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(error));
        exit(EXIT_FAILURE);
    }
}

__global__ void wave(float *values) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    values[i] = sinf(values[i] + i);
}

// By PCI address, since CUDA and the sensors may number the GPUs differently.
static erg_device *current_device() {
    int index = 0;
    char pci[ERG_ID_SIZE];
    erg_device *device = nullptr;
    check(cudaGetDevice(&index));
    check(cudaDeviceGetPCIBusId(pci, sizeof pci, index));
    check(erg_device_find(pci, &device));
    return device;
}

int main() {
    const unsigned count = 1 << 26, block = 256;
    float *values = nullptr;
    cudaStream_t stream = nullptr;
    check(cudaStreamCreate(&stream));
    check(cudaMalloc(&values, count * sizeof *values));
    check(cudaMemsetAsync(values, 0, count * sizeof *values, stream));

    erg_device *device = current_device();
    erg_queue *queue = nullptr;
    check(erg_queue_borrow(device, ERG_FRAMEWORK_CUDA, stream, &queue));

    erg_span *span = nullptr;
    check(erg_region_begin_on(queue, "wave", &span));
    for (int i = 0; i < 500; i++)
        wave<<<count / block, block, 0, stream>>>(values);
    check(cudaGetLastError());
    check(erg_region_end(span));

    erg_energy energy = ERG_INIT(erg_energy);
    char text[256];
    check(erg_span_energy(span, &energy)); // waits for the stream, then for the sensor
    erg_energy_describe(&energy, text, sizeof text);
    printf("wave: %s\n", text);

    erg_span_release(span);
    erg_queue_destroy(queue);
    erg_device_release(device);
    check(cudaFree(values));
    check(cudaStreamDestroy(stream));
    return 0;
}
