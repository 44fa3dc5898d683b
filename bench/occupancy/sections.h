/* The sections of the occupancy benchmark. Each prints its lines of the table, and writes one JSON
 * value. A failure ends the process. */
#ifndef GPUERG_BENCH_OCCUPANCY_SECTIONS_H
#define GPUERG_BENCH_OCCUPANCY_SECTIONS_H

#include <gpuerg/gpuerg.h>

#include <stdio.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CHECK(call) check_status(call, #call)
#define CUDA_LIBRARY "libcuda.so.1"

enum { EXIT_NO_GPU = 77 };

void check_status(erg_status status, const char *call);

/* Reorders the values. */
double median(double *values, size_t count);

/* The default device, with its CUDA context current on this thread. */
typedef struct {
    erg_context *context;
    erg_gpu_spec spec;
} gpu;

gpu open_gpu(void);

typedef struct {
    void *data;
    size_t bytes;
    erg_program *program;
} cubin;

cubin build(const gpu *on, const char *source);
void destroy_cubin(cubin *built);

void measure_speed(FILE *json);
void compare_with_driver(FILE *json);
void sweep_bandwidth(FILE *json);

#endif
