// counters_stress SECONDS exit|destroy|quit: does what sampling could disturb, with kernels that
// keep changing so that windows keep coming. It captures graphs, allocates and forks. It ends by
// exit(), by destroying its context first, or by _exit(). It prints its rounds, the longest of
// them, and when they ended.
#include <cuda.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(call)                                                                                \
    if (int error = (int)(call))                                                                   \
    exit((fprintf(stderr, "counters_stress: " #call " failed with %d\n", error), EXIT_FAILURE))

#define DRIVER(name) ((decltype(&name))dlsym(dlopen("libcuda.so.1", RTLD_NOW), #name))

constexpr int launches = 20;

__global__ void count(unsigned *total) {
    for (long long end = clock64() + 200000; clock64() < end;)
        continue;
    if (blockIdx.x == 0 && threadIdx.x == 0)
        ++*total;
}

static double now() {
    using namespace std::chrono;
    return duration<double>(steady_clock::now().time_since_epoch()).count();
}

static void run_round(cudaStream_t stream, int round) {
    unsigned *total, result;
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    CHECK(cudaMalloc(&total, 1 << 22));
    CHECK(cudaMemsetAsync(total, 0, sizeof result, stream));
    // In this mode, a call in another thread can end the capture.
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < launches; i++)
        count<<<1 + round, 32, 0, stream>>>(total);
    usleep(2000);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&instance, graph, 0));
    CHECK(cudaGraphLaunch(instance, stream));
    CHECK(cudaMemcpy(&result, total, sizeof result, cudaMemcpyDeviceToHost));
    CHECK(result != launches);
    CHECK(cudaGraphExecDestroy(instance));
    CHECK(cudaGraphDestroy(graph));
    CHECK(cudaFree(total));
    if (round % 50 == 49 && fork() == 0)
        _exit(0);
    waitpid(-1, nullptr, WNOHANG);
}

int main(int argc, char **argv) {
    CHECK(argc != 3);
    CUcontext context;
    cudaStream_t stream;
    CHECK(DRIVER(cuInit)(0));
    CHECK(DRIVER(cuCtxCreate_v4)(&context, nullptr, 0, 0));
    CHECK(cudaStreamCreate(&stream));
    run_round(stream, 0);
    int rounds = 1;
    double longest = 0;
    for (double start = now(), end = start + atof(argv[1]); start < end; start = now()) {
        run_round(stream, rounds++);
        longest = std::max(longest, now() - start);
    }
    printf("%d %.4f %.4f\n", rounds, longest, now());
    fflush(stdout);
    if (strcmp(argv[2], "quit") == 0)
        _exit(0);
    if (strcmp(argv[2], "destroy") == 0) {
        CHECK(DRIVER(cuCtxDestroy_v2)(context));
        usleep(400000);
    }
}
