/* The energy of a kernel: from one launch, and more precisely from a benchmark. */
#include "check.h"

enum { COUNT = 1 << 20, BLOCK = 64, STEPS = 200 };

static const char cuda_source[] = "extern \"C\" __global__ void halve(float *out, int steps) {\n"
                                  "    float x = threadIdx.x;\n"
                                  "    for (int i = 0; i < steps; i++) x = 0.5f * x + 1.0f;\n"
                                  "    out[blockIdx.x * blockDim.x + threadIdx.x] = x;\n"
                                  "}\n";
static const char opencl_source[] = "kernel void halve(global float *out, int steps) {\n"
                                    "    float x = get_local_id(0);\n"
                                    "    for (int i = 0; i < steps; i++) x = 0.5f * x + 1.0f;\n"
                                    "    out[get_global_id(0)] = x;\n"
                                    "}\n";

static erg_kernel *build_kernel(erg_context *context) {
    bool cuda = erg_context_framework(context) == ERG_FRAMEWORK_CUDA;
    erg_program_source source = ERG_INIT(erg_program_source);
    source.language = cuda ? ERG_LANGUAGE_CUDA : ERG_LANGUAGE_OPENCL_C;
    source.code = cuda ? cuda_source : opencl_source;
    erg_program *program = NULL;
    erg_kernel *kernel = NULL;
    check(erg_program_create(context, &source, &program));
    check(erg_kernel_create(program, "halve", &kernel));
    erg_program_destroy(program);
    return kernel;
}

static void print_energy(const char *what, const erg_energy *energy) {
    char text[256];
    erg_energy_describe(energy, text, sizeof text);
    printf("%s: %s\n", what, text);
}

int main(void) {
    erg_device *device = NULL;
    erg_context *context = NULL;
    erg_framework framework = ERG_FRAMEWORK_NONE;
    check(erg_device_default(&device));
    if (erg_language_framework(ERG_LANGUAGE_CUDA, device, &framework) != ERG_OK)
        check(erg_language_framework(ERG_LANGUAGE_OPENCL_C, device, &framework));
    check(erg_context_create(device, framework, &context));

    erg_kernel *kernel = build_kernel(context);
    erg_buffer *out = NULL;
    int steps = STEPS;
    check(erg_buffer_create(context, COUNT * sizeof(float), &out));
    check(erg_kernel_set_buffer(kernel, 0, out));
    check(erg_kernel_set_scalar(kernel, 1, &steps, sizeof steps));

    erg_range range = {.grid = {COUNT / BLOCK}, .block = {BLOCK}};
    erg_energy energy = ERG_INIT(erg_energy);
    check(erg_launch_energy(NULL, kernel, &range, &energy));
    print_energy("one launch", &energy);

    erg_benchmark_options options = ERG_INIT(erg_benchmark_options);
    options.max_seconds = 1;
    check(erg_benchmark(kernel, &range, &options, &energy, NULL));
    print_energy("benchmark", &energy);

    float last = 0;
    check(erg_buffer_read(NULL, out, (COUNT - 1) * sizeof last, &last, sizeof last));
    printf("the kernel computed %g\n", last);

    erg_buffer_destroy(out);
    erg_kernel_destroy(kernel);
    erg_context_destroy(context);
    erg_device_release(device);
    return 0;
}
